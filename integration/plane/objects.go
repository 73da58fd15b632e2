package plane

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/dynamic"

	"github.com/gone/gone/target"
)

// Finalizer is one that no controller clears.
const Finalizer = "example.com/hold"

// Patience is how long a test waits for something that is sure to happen.
const Patience = time.Minute

// An Object is a Kubernetes object of any kind.
type Object = *unstructured.Unstructured

// Context returns a context that ends with the test, or after Patience.
func Context(t testing.TB) context.Context { return Within(t, Patience) }

// Within returns a context that ends with the test, or after d.
func Within(t testing.TB, d time.Duration) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), d)
	t.Cleanup(cancel)
	return ctx
}

// Eventually waits until condition holds.
func Eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	for began := time.Now(); !condition(); time.Sleep(10 * time.Millisecond) {
		require.Less(t, time.Since(began), Patience, "waiting until %s", what)
	}
}

// Unique returns a new name that starts with prefix.
func Unique(prefix string) string { return prefix + "-" + rand.String(8) }

// New returns an object that has not been created. body is YAML for its other
// fields, formatted with args.
func New(apiVersion, kind, namespace, name, body string, args ...any) Object {
	obj := &unstructured.Unstructured{Object: map[string]any{}}
	if err := yaml.Unmarshal(fmt.Appendf(nil, "{"+body+"}", args...), &obj.Object); err != nil {
		panic(fmt.Sprintf("bad fixture %q: %v", body, err))
	}
	obj.SetAPIVersion(apiVersion)
	obj.SetKind(kind)
	obj.SetNamespace(namespace)
	obj.SetName(name)
	return obj
}

// ConfigMap returns a ConfigMap with the given finalizers.
func ConfigMap(namespace, name string, finalizers ...string) Object {
	return Held(New("v1", "ConfigMap", namespace, name, "data: {k: v}"), finalizers...)
}

// PodSpec is the YAML of a small Pod's spec, without its braces.
const PodSpec = "containers: [{name: main, image: none}]"

// Deployment returns a Deployment.
func Deployment(namespace, name string, replicas int) Object {
	return New("apps/v1", "Deployment", namespace, name,
		"spec: {replicas: %d, selector: {matchLabels: {app: %s}}, template: {metadata: {labels: {app: %[2]s}}, spec: {%s}}}", replicas, name, PodSpec)
}

// Held sets the finalizers of obj, and returns it.
func Held(obj Object, finalizers ...string) Object {
	obj.SetFinalizers(finalizers)
	return obj
}

// OwnedBy makes owner the controller of obj, and returns obj.
func OwnedBy(obj, owner Object) Object {
	obj.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(owner, owner.GroupVersionKind())})
	return obj
}

// Ref names obj, with its UID if it has been created.
func Ref(obj Object) target.Ref {
	return target.Ref{APIVersion: obj.GetAPIVersion(), Kind: obj.GetKind(), Namespace: obj.GetNamespace(), Name: obj.GetName(), UID: obj.GetUID()}
}

// Targets returns a target for each object.
func Targets(c *target.Cluster, objects ...Object) []target.Target {
	targets := make([]target.Target, len(objects))
	for i, obj := range objects {
		targets[i] = c.Target(Ref(obj))
	}
	return targets
}

// Resource returns the client for the collection of obj.
func Resource(client dynamic.Interface, obj Object) dynamic.ResourceInterface {
	resource, _ := meta.UnsafeGuessKindToResource(obj.GroupVersionKind())
	return client.Resource(resource).Namespace(obj.GetNamespace())
}

// Namespace creates a namespace, and returns its name.
func (p *Plane) Namespace(t testing.TB) string {
	return p.Create(t, New("v1", "Namespace", "", Unique("test"), "")).GetName()
}

// Create creates obj, and returns it as the server has it.
func (p *Plane) Create(t testing.TB, obj Object) Object {
	t.Helper()
	created, err := Resource(p.Dynamic, obj).Create(context.Background(), obj, metav1.CreateOptions{FieldManager: "creator"})
	require.NoError(t, err)
	return created
}

// Apply applies obj on the server, with force.
func (p *Plane) Apply(t testing.TB, manager string, obj Object) Object {
	t.Helper()
	applied, err := Resource(p.Dynamic, obj).Apply(context.Background(), obj.GetName(), obj, metav1.ApplyOptions{FieldManager: manager, Force: true})
	require.NoError(t, err)
	return applied
}

// Patch sends a merge patch, which the server records as an Update.
func (p *Plane) Patch(t testing.TB, manager string, obj Object, patch string, subresources ...string) Object {
	t.Helper()
	patched, err := Resource(p.Dynamic, obj).Patch(context.Background(), obj.GetName(), types.MergePatchType, []byte(patch), metav1.PatchOptions{FieldManager: manager}, subresources...)
	require.NoError(t, err)
	return patched
}

// Live returns whatever has the name of obj now, or nil.
func (p *Plane) Live(t testing.TB, obj Object) Object {
	t.Helper()
	live, err := Resource(p.Dynamic, obj).Get(context.Background(), obj.GetName(), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	}
	require.NoError(t, err)
	return live
}

// Terminating reports whether obj exists and is being deleted.
func (p *Plane) Terminating(t testing.TB, obj Object) bool {
	t.Helper()
	live := p.Live(t, obj)
	return live != nil && live.GetDeletionTimestamp() != nil
}

// RequireIntact fails unless each object exists and is not being deleted.
func (p *Plane) RequireIntact(t testing.TB, objects ...Object) {
	t.Helper()
	for _, obj := range objects {
		live := p.Live(t, obj)
		require.NotNil(t, live, "%s %s is gone", obj.GetKind(), obj.GetName())
		require.Nil(t, live.GetDeletionTimestamp(), "%s %s is terminating", obj.GetKind(), obj.GetName())
		if obj.GetUID() != "" {
			require.Equal(t, obj.GetUID(), live.GetUID())
		}
	}
}

// RequireGone fails unless each object is absent.
func (p *Plane) RequireGone(t testing.TB, objects ...Object) {
	t.Helper()
	for _, obj := range objects {
		require.Nil(t, p.Live(t, obj), "%s %s still exists", obj.GetKind(), obj.GetName())
	}
}

// Delete sends a bare DELETE.
func (p *Plane) Delete(t testing.TB, obj Object) {
	t.Helper()
	require.NoError(t, Resource(p.Dynamic, obj).Delete(context.Background(), obj.GetName(), metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)}))
}

// Release clears the finalizers of obj.
func (p *Plane) Release(t testing.TB, obj Object) {
	t.Helper()
	p.Patch(t, "finalizer", obj, `{"metadata":{"finalizers":null}}`)
}

// Remove deletes obj, and waits until it is gone.
func (p *Plane) Remove(t testing.TB, obj Object) {
	t.Helper()
	p.Delete(t, obj)
	Eventually(t, obj.GetName()+" is gone", func() bool { return p.Live(t, obj) == nil })
}

// Background runs f until it returns. The test waits for it before it ends, and
// so does the returned function.
func Background(t testing.TB, f func()) (wait func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		f()
	}()
	wait = func() { <-done }
	t.Cleanup(wait)
	return wait
}

// Repeat calls f every interval until the test ends, or stop is called.
func Repeat(t testing.TB, interval time.Duration, f func()) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	wait := Background(t, func() {
		for ; ctx.Err() == nil; time.Sleep(interval) {
			f()
		}
	})
	return func() {
		cancel()
		wait()
	}
}

// OnceTerminating calls f in the background, a delay after obj starts to terminate.
func (p *Plane) OnceTerminating(t testing.TB, obj Object, delay time.Duration, f func()) (wait func()) {
	return Background(t, func() {
		for !p.Terminating(t, obj) {
			if time.Sleep(10 * time.Millisecond); t.Context().Err() != nil {
				return
			}
		}
		time.Sleep(delay)
		f()
	})
}
