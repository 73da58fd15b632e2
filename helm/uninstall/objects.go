package uninstall

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gone/gone"
	"github.com/gone/gone/internal/kinds"
	"github.com/gone/gone/internal/manifest"
	"github.com/gone/gone/ownership"
	"github.com/gone/gone/target"
)

// objects are those of all revisions: an upgrade that fails can leave behind
// an object that only an older revision names.
type objects struct {
	targets []target.Target
	// current is how many of the targets the newest revision names. They come first.
	current int
	// nameless are results for objects whose names the server generated.
	nameless []gone.Result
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
			if o.Name == "" {
				all.nameless = append(all.nameless, gone.Result{
					Name: fmt.Sprintf("%s of revision %d", o.Kind, rev.Number), Outcome: gone.Kept, Reason: "its name was generated, and is not on record",
				})
				continue
			}
			ref := refTo(o, rev.Namespace)
			key := kindAndName{kinds.Current(schema.FromAPIVersionAndKind(o.APIVersion, o.Kind).GroupKind()), o.Name}
			if !slices.ContainsFunc(all.mentions[key], func(m mention) bool { return m.namespace == ref.Namespace }) {
				keep := ownership.KeepHelm(&metav1.ObjectMeta{Annotations: o.Annotations})
				all.mentions[key] = append(all.mentions[key], mention{ref.Namespace, keep})
				all.targets = append(all.targets, r.cluster.Target(ref))
			}
		}
		if rev.Number == r.newest().Number {
			all.current = len(all.targets)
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
