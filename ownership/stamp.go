package ownership

import (
	"errors"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gone/gone/internal/errtree"
	"github.com/gone/gone/internal/managers"
)

// Stamp marks obj as owner's. Call it on the desired object before each apply,
// and put the same owner in [Claim.Stamp]. owner must be unique to one resource
// of yours and last as long as it does: a Pulumi URN, or a random ID kept in
// Terraform state. Anyone who can read the object can read it.
//
// The stamp is one annotation, and its form will not change:
//
//	gone.gone.github.io/owner.HASH: OWNER
//
// HASH is the first 32 hex digits of the SHA-256 of OWNER. Each owner has a key
// of its own, so stamps never cause an apply conflict. Stamp removes any other
// stamp from obj, so that a copied object does not apply a stale one.
func Stamp(obj metav1.Object, owner string) error {
	if errtree.IsNil(obj) {
		return errors.New("there is no object to stamp")
	}
	if owner == "" {
		return errors.New("the stamp's owner is empty")
	}
	annotations := map[string]string{}
	maps.Copy(annotations, obj.GetAnnotations())
	maps.DeleteFunc(annotations, func(key, _ string) bool { return strings.HasPrefix(key, managers.StampPrefix) })
	annotations[managers.StampKey(owner)] = owner
	obj.SetAnnotations(annotations)
	return nil
}

func byStamp(obj metav1.Object, owner string) signal {
	if owner == "" {
		return signal{}
	}
	var others []string
	ours, ourKey := false, managers.StampKey(owner)
	for key, value := range obj.GetAnnotations() {
		if key == ourKey {
			ours = true
		} else if strings.HasPrefix(key, managers.StampPrefix) {
			others = append(others, value)
		}
	}
	slices.Sort(others)
	switch {
	case ours && len(others) > 0:
		return signal{verdict: Shared, others: others, reason: "it is also stamped by " + quoted(others)}
	case ours:
		return signal{verdict: Sole, reason: "it has our stamp and no other"}
	case len(others) > 0:
		return signal{verdict: Foreign, others: others, reason: "it is stamped by " + quoted(others) + ", and not by us"}
	}
	return signal{}
}
