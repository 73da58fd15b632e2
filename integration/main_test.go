package integration

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/gone/gone"
	"github.com/gone/gone/gonetest"
	"github.com/gone/gone/integration/plane"
	"github.com/gone/gone/notfound"
	"github.com/gone/gone/target"
)

var p plane.Plane

func TestMain(m *testing.M) { plane.Main(m, &p) }

type rule = gonetest.Rule

// A reach makes the target for a ConfigMap.
type reach func(t testing.TB, config *rest.Config, obj plane.Object) target.Target

var reaches = map[string]reach{
	"Cluster": func(t testing.TB, config *rest.Config, obj plane.Object) target.Target {
		cluster, _ := plane.Cluster(t, config)
		return cluster.Target(plane.Ref(obj))
	},
	"Typed": func(_ testing.TB, config *rest.Config, obj plane.Object) target.Target {
		return target.Typed(kubernetes.NewForConfigOrDie(config).CoreV1().ConfigMaps(obj.GetNamespace()), obj.GetName(), obj.GetUID())
	},
	"Dynamic": func(_ testing.TB, config *rest.Config, obj plane.Object) target.Target {
		return target.Dynamic(plane.Resource(dynamic.NewForConfigOrDie(config), obj), obj.GetName(), obj.GetUID())
	},
	"Funcs": func(_ testing.TB, config *rest.Config, obj plane.Object) target.Target {
		c, name := kubernetes.NewForConfigOrDie(config).CoreV1().ConfigMaps(obj.GetNamespace()), obj.GetName()
		return target.Funcs(name, obj.GetUID(), target.ObjectFuncs{
			Get:    func(ctx context.Context) (metav1.Object, error) { return c.Get(ctx, name, metav1.GetOptions{}) },
			Delete: func(ctx context.Context, opts metav1.DeleteOptions) error { return c.Delete(ctx, name, opts) },
			Patch: func(ctx context.Context, pt types.PatchType, data []byte, opts metav1.PatchOptions) error {
				_, err := c.Patch(ctx, name, pt, data, opts)
				return err
			},
		})
	},
}

// eachReach runs test in parallel for each kind of Kubernetes target, in a namespace of its own.
func eachReach(t *testing.T, test func(t *testing.T, namespace string, to reach)) {
	t.Parallel()
	for name, to := range reaches {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, p.Namespace(t), to)
		})
	}
}

func admin(t testing.TB, rules ...rule) (*target.Cluster, *gonetest.Injector) {
	return plane.Cluster(t, p.Config, rules...)
}

func faulty(rules ...rule) *rest.Config { return plane.With(p.Config, gonetest.Inject(rules...)) }

func withoutUID(obj plane.Object) plane.Object {
	obj = obj.DeepCopy()
	obj.SetUID("")
	return obj
}

// deletes requires a Delete to return the given outcome, and no error.
func deletes(t testing.TB, to target.Target, opts gone.Options, want gone.Outcome) gone.Result {
	t.Helper()
	res, err := gone.Delete(plane.Context(t), to, opts)
	require.NoError(t, err)
	require.Equal(t, want, res.Outcome, "%v", res)
	return res
}

// requireFailure requires an error that no usual check takes for absence.
func requireFailure(t testing.TB, err error, texts ...string) {
	t.Helper()
	require.Error(t, err)
	assert.False(t, notfound.Is(err) || apierrors.IsNotFound(err) || status.Code(err) == codes.NotFound, "passes for absence: %v", err)
	for _, text := range texts {
		assert.ErrorContains(t, err, text)
	}
}

func outcomes(results []gone.Result) []gone.Outcome {
	var all []gone.Outcome
	for _, r := range results {
		all = append(all, r.Outcome)
	}
	return all
}

func podsIn(t testing.TB, namespace string) []corev1.Pod {
	list, err := p.Clientset.CoreV1().Pods(namespace).List(context.Background(), metav1.ListOptions{})
	require.NoError(t, err)
	return list.Items
}
