package uninstall

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gone/gone"
	"github.com/gone/gone/internal/errs"
	"github.com/gone/gone/internal/kinds"
	"github.com/gone/gone/internal/thing"
	"github.com/gone/gone/ownership"
	"github.com/gone/gone/target"
)

// unserved is the reason of an object that is taken for gone without proof.
const unserved = "the cluster no longer serves its kind"

// deleteObjects deletes the objects and runs the post-delete hooks. If the
// release made its own Namespace, that goes after the hooks, which run in it,
// and so after everything else, since it takes the records along.
func (r *release) deleteObjects(ctx context.Context, o *objects, hooks *hooks) ([]gone.Result, error) {
	keep := []ownership.Keep{o.keep, r.keepHistory}
	homes := slices.DeleteFunc([]string{r.newest().Namespace, r.storageNamespace()}, func(name string) bool {
		return r.DryRun || len(o.mentions[kindAndName{kinds.Namespace, name}]) == 0
	})
	progress, first := r.Progress, keep
	if len(homes) > 0 {
		first = append(first, goesLast(homes))
		progress = func(o gone.Result) {
			if o.Outcome != gone.Kept && r.Progress != nil { // the second pass decides that
				r.Progress(o)
			}
		}
	}

	results := make([]gone.Result, len(o.targets))
	for i, t := range o.targets {
		results[i].Target = t
	}
	err := r.deleteSome(ctx, results, progress, first)
	for err != nil && skipForbidden(results[o.current:]) {
		err = r.deleteSome(ctx, results, progress, first)
	}
	if err == nil && !r.DryRun {
		err = hooks.after(ctx)
	}
	if err == nil && len(homes) > 0 {
		err = r.deleteSome(ctx, results, r.Progress, keep)
	}
	return append(results, o.nameless...), err
}

func (r *release) storageNamespace() string {
	if len(r.records) == 0 {
		return ""
	}
	return r.records[0].Namespace
}

func (r *release) keepHistory(obj metav1.Object) string {
	if r.KeepHistory && obj.GetName() == r.storageNamespace() && kinds.Of(obj).GroupKind() == kinds.Namespace {
		return "it holds the release's history"
	}
	return ""
}

// goesLast holds back Namespaces, and the volumes that only their deletion may free.
func goesLast(namespaces []string) ownership.Keep {
	return func(obj metav1.Object) string {
		switch kind := kinds.Of(obj).GroupKind(); {
		case kind == kinds.Namespace && slices.Contains(namespaces, obj.GetName()),
			kind == schema.GroupKind{Kind: "PersistentVolumeClaim"} && slices.Contains(namespaces, obj.GetNamespace()),
			kind == schema.GroupKind{Kind: "PersistentVolume"}:
			return "it goes last, with the release's own Namespace"
		}
		return ""
	}
}

// skipForbidden gives up on objects of older revisions that the caller has no
// right to, and reports whether there were any. Helm would not look at them.
func skipForbidden(older []gone.Result) (skipped bool) {
	for i := range older {
		if o := &older[i]; apierrors.IsForbidden(o.Err) {
			o.Outcome, o.Reason, o.Err = gone.Kept, "only an older revision names it, and "+o.Reason, nil
			o.Target, skipped = target.Target{}, true
		}
	}
	return skipped
}

// deleteSome runs deleteAll for the results that are kept or not done, and
// updates them. What is kept must be there to spare others.
func (r *release) deleteSome(ctx context.Context, results []gone.Result, progress func(gone.Result), keep []ownership.Keep) error {
	var (
		indexes []int
		targets []target.Target
	)
	for i, o := range results {
		if o.Target != (target.Target{}) && (o.Outcome == gone.Kept || !o.Done()) {
			indexes, targets = append(indexes, i), append(targets, o.Target)
		}
	}
	again, err := r.deleteAll(ctx, targets, progress, keep)
	for n, i := range indexes {
		results[i] = again[n]
	}
	return err
}

// deleteAll deletes what still belongs to the release and is not marked to be kept.
func (r *release) deleteAll(ctx context.Context, targets []target.Target, progress func(gone.Result), keep []ownership.Keep) ([]gone.Result, error) {
	namespace := r.Namespace
	if len(r.revisions) > 0 {
		namespace = r.newest().Namespace
	}
	claim := ownership.Helm(r.name, namespace)
	results, err := gone.DeleteAll(ctx, targets, gone.Options{
		Claim: &claim, Keep: append([]ownership.Keep{ownership.KeepHelm}, keep...),
		Propagation: cascades[r.Cascade], SendOnly: r.NoWait, Progress: progress,
		DryRun: r.DryRun || len(r.revisions) == 0 && r.Leftovers == ReportLeftovers,
	})

	// A manifest can name a kind that Kubernetes has removed, and few users of
	// Helm may read CRDs. Without this, such a release could never be removed.
	failures := false
	for i := range results {
		if o := &results[i]; thing.Unserved(o.Err) {
			o.Outcome, o.Reason, o.Err = gone.AlreadyGone, unserved, nil
		}
		failures = failures || results[i].Err != nil
	}
	if !failures {
		return results, nil
	}
	return results, errs.Wrap(err, "not all of its objects are gone")
}
