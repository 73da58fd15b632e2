package bench

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/client-go/rest"

	"github.com/gone/gone/integration/plane"
)

// TestPeersInTheScenarios prints who gets which of gonetest's scenarios wrong.
func TestPeersInTheScenarios(t *testing.T) {
	for _, c := range append([]contestant{ours}, peers...) {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			failed := p.Scenarios(t, owned, func(ctx context.Context, config *rest.Config, obj plane.Object) error {
				return c.open(t, config)(ctx, []plane.Object{obj})()
			})
			fmt.Printf("| %s | %s |\n", c.name, strings.Join(failed, ", "))
			if c.name == ours.name {
				assert.Empty(t, failed)
			} else {
				assert.NotContains(t, failed, "ordinary", "the peer is not being driven properly")
			}
		})
	}
}
