// Quickstart shows what gone says in each situation that hand-written deletes
// get wrong. It starts a real API server inside the process, and touches no other.
package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/gone/gone"
	"github.com/gone/gone/ownership"
	"github.com/gone/gone/target"
)

func main() {
	if err := run(os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(out io.Writer) error {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	return withServer(ctx, func(config *rest.Config) error {
		cluster, err := target.NewCluster(config)
		if err != nil {
			return err
		}
		t := &tour{out: out, cluster: cluster, widgets: dynamic.NewForConfigOrDie(config).Resource(widgets).Namespace("demo")}
		t.walk(ctx)
		return t.err
	})
}

type tour struct {
	out     io.Writer
	cluster *target.Cluster
	widgets dynamic.ResourceInterface
	err     error // the first in setting a scene
}

func (t *tour) walk(ctx context.Context) {
	t.say("1. An ordinary delete")
	t.show(gone.Delete(ctx, t.apply(ctx, "me", "plain"), gone.Options{}))

	t.say("\n2. An operator removed it first")
	widget := t.apply(ctx, "me", "removed")
	t.removeBehindOurBack(ctx, "removed")
	t.show(gone.Delete(ctx, widget, gone.Options{}))

	t.say("\n3. Someone else has since taken its name")
	widget = t.apply(ctx, "me", "reused")
	t.removeBehindOurBack(ctx, "reused")
	t.apply(ctx, "someone-else", "reused")
	t.show(gone.Delete(ctx, widget, gone.Options{}))

	t.say("\n4. A finalizer holds it")
	widget = t.apply(ctx, "me", "stuck", "example.com/backup")
	brief, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	t.show(gone.Delete(brief, widget, gone.Options{}))
	_, err := t.widgets.Patch(ctx, "stuck", types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{})
	t.err = cmp.Or(t.err, err)

	t.say("\n5. A rename: the old resource's delete, and later the new one's")
	widget = t.apply(ctx, "old-resource", "renamed")
	t.apply(ctx, "new-resource", "renamed")
	for _, manager := range []string{"old-resource", "new-resource"} {
		t.show(gone.Delete(ctx, widget, gone.Options{Claim: &ownership.Claim{Managers: []string{manager}}}))
	}

	t.say("\n6. A set: the CRD is listed first, and goes last")
	crd := t.cluster.Target(target.Ref{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition", Name: "widgets.example.com"})
	results, err := gone.DeleteAll(ctx, []target.Target{crd, t.apply(ctx, "me", "a"), t.apply(ctx, "me", "b")}, gone.Options{})
	for _, res := range results {
		t.say(fmt.Sprintf("   stage %d: %s", res.Stage, res))
	}
	t.err = cmp.Or(t.err, err)
}

func (t *tour) say(line string) { _, _ = fmt.Fprintln(t.out, line) }

func (t *tour) show(res gone.Result, err error) {
	t.say("   outcome: " + res.Outcome.String())
	if err != nil {
		t.say("   error:   " + err.Error())
	} else if _, detail, ok := res.Warning(); ok {
		t.say("   warning: " + detail)
	}
}

// apply applies a Widget, and returns its target as a provider would from state.
func (t *tour) apply(ctx context.Context, manager, name string, finalizers ...string) target.Target {
	obj := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "example.com/v1", "kind": "Widget", "spec": map[string]any{"colour": "red"}}}
	obj.SetName(name)
	obj.SetFinalizers(finalizers)
	applied, err := t.widgets.Apply(ctx, name, obj, metav1.ApplyOptions{FieldManager: manager})
	if t.err = cmp.Or(t.err, err); err != nil {
		return target.Target{}
	}
	return t.cluster.Target(target.Ref{APIVersion: "example.com/v1", Kind: "Widget", Namespace: "demo", Name: name, UID: applied.GetUID()})
}

func (t *tour) removeBehindOurBack(ctx context.Context, name string) {
	t.err = cmp.Or(t.err, t.widgets.Delete(ctx, name, metav1.DeleteOptions{}))
}
