package uninstall

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gone/gone"
	"github.com/gone/gone/internal/errs"
	"github.com/gone/gone/internal/kinds"
	"github.com/gone/gone/internal/manifest"
	"github.com/gone/gone/internal/thing"
	"github.com/gone/gone/ownership"
	"github.com/gone/gone/target"
)

// objects are those of all revisions: an upgrade that fails can leave behind
// an object that only an older revision names.
type objects struct {
	targets []target.Target
	// mentions has the newest mention of each, by kind and name. Whether the
	// namespace matters shows only in the live object.
	mentions map[kindAndName][]mention
}

type kindAndName struct {
	kind schema.GroupKind
	name string
}

type mention struct {
	namespace string
	keep      string // the reason, or ""
}

func (r *release) readObjects() (*objects, error) {
	all := &objects{mentions: map[kindAndName][]mention{}}
	read := map[string]bool{} // revisions often repeat a manifest
	for _, rev := range slices.Backward(r.revisions) {
		if read[rev.Manifest] {
			continue
		}
		read[rev.Manifest] = true
		found, err := manifest.Read(strings.NewReader(rev.Manifest))
		if err != nil {
			return nil, fmt.Errorf("the manifest of revision %d: %w", rev.Number, err)
		}
		for _, o := range found {
			ref := refTo(o, rev.Namespace)
			key := kindAndName{kinds.Current(schema.FromAPIVersionAndKind(o.APIVersion, o.Kind).GroupKind()), o.Name}
			if !slices.ContainsFunc(all.mentions[key], func(m mention) bool { return m.namespace == ref.Namespace }) {
				keep := ownership.KeepHelm(&metav1.ObjectMeta{Annotations: o.Annotations})
				all.mentions[key] = append(all.mentions[key], mention{ref.Namespace, keep})
				all.targets = append(all.targets, r.cluster.Target(ref))
			}
		}
	}
	return all, nil
}

// refTo leaves out any UID in the manifest, which the server did not keep.
func refTo(o manifest.Object, namespace string) target.Ref {
	return target.Ref{APIVersion: o.APIVersion, Kind: o.Kind, Namespace: cmp.Or(o.Namespace, namespace), Name: o.Name}
}

// keep is the ownership.Keep for the policy in the stored manifest.
func (o *objects) keep(obj metav1.Object) string {
	for _, m := range o.mentions[kindAndName{kinds.Of(obj).GroupKind(), obj.GetName()}] {
		if obj.GetNamespace() != "" && obj.GetNamespace() != m.namespace {
			continue
		}
		if m.keep != "" {
			return "in the release's manifest " + m.keep
		}
		break
	}
	return ""
}

// deleteObjects deletes the objects and runs the post-delete hooks. If the
// release made its own Namespace, that goes after the hooks, which run in it,
// and so after everything else, since it takes the records along.
func (r *release) deleteObjects(ctx context.Context, o *objects, hooks *hooks, result *Result) (err error) {
	storage := ""
	if len(r.records) > 0 {
		storage = r.records[0].Namespace
	}
	const later = "it holds the release's hooks or records, so it goes last"
	keepHome := func(obj metav1.Object) string {
		switch name := obj.GetName(); {
		case kinds.Of(obj).GroupKind() != kinds.Namespace:
		case name == storage && r.KeepHistory:
			return "it holds the release's history"
		case name == storage || name == r.newest().Namespace:
			return later
		}
		return ""
	}
	if result.Objects, err = r.deleteAll(ctx, o.targets, o.keep, keepHome); err != nil {
		return err
	}
	if err := hooks.after(ctx); err != nil {
		return err
	}
	if !slices.ContainsFunc(result.Objects, func(o gone.Result) bool { return o.Reason == later }) {
		return nil
	}

	// What is kept goes through again, so that it can spare the Namespace.
	var (
		indexes []int
		kept    []target.Target
	)
	for i, object := range result.Objects {
		if object.Outcome == gone.Kept {
			indexes, kept = append(indexes, i), append(kept, object.Target)
		}
	}
	again, err := r.deleteAll(ctx, kept, o.keep, func(obj metav1.Object) string {
		return strings.TrimPrefix(keepHome(obj), later)
	})
	for n, i := range indexes {
		result.Objects[i] = again[n]
	}
	return err
}

// deleteAll deletes what still belongs to the release and is not marked to be kept.
func (r *release) deleteAll(ctx context.Context, targets []target.Target, keep ...ownership.Keep) ([]gone.Result, error) {
	namespace := r.Namespace
	if len(r.revisions) > 0 {
		namespace = r.newest().Namespace
	}
	claim := ownership.Helm(r.name, namespace)
	results, err := gone.DeleteAll(ctx, targets, gone.Options{
		Claim: &claim, Keep: append([]ownership.Keep{ownership.KeepHelm}, keep...),
		Propagation: cascades[r.Cascade], SendOnly: r.NoWait, Progress: r.Progress,
		DryRun: r.DryRun || len(r.revisions) == 0 && r.Leftovers == ReportLeftovers,
	})

	// A manifest can name a kind that Kubernetes has removed, and few users of
	// Helm may read CRDs. Without this, such a release could never be removed.
	failures := false
	for i := range results {
		if o := &results[i]; thing.Unserved(o.Err) {
			o.Outcome, o.Reason, o.Err = gone.AlreadyGone, "the cluster no longer serves its kind", nil
		}
		failures = failures || results[i].Err != nil
	}
	if !failures {
		return results, nil
	}
	return results, errs.Wrap(err, "not all of its objects are gone")
}
