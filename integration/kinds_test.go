package integration

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/gone/gone/internal/kinds"
)

// A built-in group that is missing from the table would pass for a removed CRD's.
func TestEveryBuiltInGroupIsKnown(t *testing.T) {
	t.Parallel()
	for gvk, goType := range scheme.Scheme.AllKnownTypes() {
		assert.True(t, kinds.BuiltIn(gvk.Group), gvk.Group)
		if strings.HasPrefix(goType.PkgPath(), "k8s.io/api/") && gvk.Group != "internal.apiserver.k8s.io" {
			assert.Equal(t, gvk, kinds.OfType(goType))
		}
	}
}

func TestWellKnownKindsAgreeWithDiscovery(t *testing.T) {
	t.Parallel()
	lists, _ := p.Clientset.Discovery().ServerPreferredResources() // other tests' CRDs come and go
	checked := 0
	for _, list := range lists {
		for _, r := range list.APIResources {
			gvk := schema.FromAPIVersionAndKind(list.GroupVersion, r.Kind)
			if namespaced, known := kinds.Scope(gvk.GroupKind()); known {
				plural, _ := meta.UnsafeGuessKindToResource(gvk)
				assert.Equal(t, []any{r.Name, r.Namespaced}, []any{plural.Resource, namespaced})
				checked++
			}
		}
	}
	require.Greater(t, checked, 35)
}
