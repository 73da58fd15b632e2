package ownership

import (
	"fmt"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/gone/gone/internal/managers"
)

func byManagers(entries []metav1.ManagedFieldsEntry, claim Claim, container bool) signal {
	if len(claim.Managers) == 0 && claim.Stamp == "" {
		return signal{}
	}
	var ours, others []*metav1.ManagedFieldsEntry
	var names []string
	for i := range entries {
		switch e := &entries[i]; {
		case managers.Ours(e, claim.Managers, claim.Stamp):
			ours = append(ours, e)
		case e.Operation == metav1.ManagedFieldsOperationApply && e.Subresource == "":
			others, names = append(others, e), append(names, e.Manager)
		}
	}
	switch {
	case len(ours) == 0 && len(others) == 0:
		return signal{}
	case len(ours) == 0:
		return signal{verdict: Foreign, others: names, reason: "it is applied by field manager " + quoted(names) + ", and not by us"}
	case len(others) == 0:
		return signal{verdict: Sole, reason: "no other field manager applies it"}
	case container:
		return signal{verdict: Shared, others: names, reason: "field manager " + quoted(names) + " applies it too, and it would take its contents along"}
	}
	return compare(ours, others, claim)
}

// compare decides whether any other applier shares the object with us.
func compare(ours, others []*metav1.ManagedFieldsEntry, claim Claim) signal {
	us := side{entries: ours, fields: fieldpath.NewSet()}
	for _, e := range ours {
		fields, ok := parse(e)
		if !ok {
			us.fields = nil
			break
		}
		us.fields = us.fields.Union(fields)
	}
	us.applied = sync.OnceValue(claim.applied)
	us.intact = sync.OnceValue(func() bool { return us.applied() != nil && holdsAll(us.fields, us.applied()) })

	s := signal{verdict: Sole, reason: "other appliers only add to it"}
	for _, other := range others {
		if why := us.sharedWith(other, slices.Contains(claim.Helpers, other.Manager)); why != "" {
			if s.verdict == Sole {
				s.verdict, s.reason = Shared, fmt.Sprintf("field manager %q %s", other.Manager, why)
			}
			s.others = append(s.others, other.Manager)
		}
	}
	return s
}

// A side is what we hold of an object.
type side struct {
	entries []*metav1.ManagedFieldsEntry
	fields  *fieldpath.Set // nil if an entry does not parse
	applied func() map[string]any
	intact  func() bool // all of applied is still in fields
}

// sharedWith says why other is a second owner, or returns "".
func (us side) sharedWith(other *metav1.ManagedFieldsEntry, helper bool) string {
	theirs, ok := parse(other)
	if !ok || us.fields == nil {
		return "applies it too, and the record of who holds which fields cannot be read"
	}
	var overlap, content, stamped bool
	theirs.Leaves().Iterate(func(path fieldpath.Path) {
		// To add to a list item, a helper must repeat the item's key.
		overlap = overlap || us.fields.Has(path) && (!helper || !isListKey(path))
		content = content || !isDecoration(path)
		stamped = stamped || isStamp(path)
	})
	otherVersion := slices.ContainsFunc(us.entries, func(e *metav1.ManagedFieldsEntry) bool {
		return e.APIVersion != other.APIVersion
	})
	switch {
	case overlap:
		return "applies the same fields as we do"
	case stamped:
		return "has stamped it as its own"
	case !content:
		return ""
	case otherVersion:
		return "applies content under another API version, whose fields cannot be compared with ours"
	case helper, us.intact() && !tookWhole(us.fields, theirs):
		return ""
	}
	return "applies content that it may have taken from us; if it only adds to the object, name it in Claim.Helpers or set Claim.Applied"
}
