package plane

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"

	"github.com/gone/gone/gonetest"
)

// A DeleteFunc deletes an object, and waits until it is gone.
type DeleteFunc = func(context.Context, *rest.Config, Object) error

// Scenarios runs the standard scenarios on ConfigMaps with the given
// annotations, and returns the names of those that remove got wrong.
func (p *Plane) Scenarios(t testing.TB, annotations map[string]string, remove DeleteFunc) (failed []string) {
	t.Helper()
	template := ConfigMap(p.Namespace(t), "cm")
	template.SetAnnotations(annotations)
	err := gonetest.TestDelete(t.Context(), gonetest.Subject{
		Config: p.Config, Object: template, Resource: corev1.SchemeGroupVersion.WithResource("configmaps"), Delete: remove,
	})
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, err := range joined.Unwrap() {
			var failure *gonetest.Failure
			require.ErrorAs(t, err, &failure)
			t.Log(failure)
			failed = append(failed, failure.Scenario)
		}
	} else {
		require.NoError(t, err)
	}
	return failed
}
