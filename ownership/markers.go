package ownership

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/gone/gone/internal/kinds"
)

func byOwnerReference(obj metav1.Object, uid types.UID) signal {
	if uid == "" {
		return signal{}
	}
	if c := metav1.GetControllerOfNoCopy(obj); c != nil {
		if c.UID == uid {
			return signal{verdict: Sole, reason: "we are its controller"}
		}
		name := c.Kind + " " + c.Name
		return signal{verdict: Foreign, others: []string{name}, reason: fmt.Sprintf("its controller is %s (UID %s), not us", name, c.UID)}
	}
	var others []string
	ours := false
	for _, ref := range obj.GetOwnerReferences() {
		if ref.UID == uid {
			ours = true
		} else {
			others = append(others, ref.Kind+" "+ref.Name)
		}
	}
	switch {
	case ours && len(others) > 0:
		return signal{verdict: Shared, others: others, reason: "it is also owned by " + quoted(others)}
	case ours:
		return signal{verdict: Sole, reason: "we are its only owner"}
	case len(others) > 0:
		return signal{verdict: Foreign, others: others, reason: "it is owned by " + quoted(others) + ", and not by us"}
	}
	return signal{unmarked: true, reason: "it has no owner reference to us"}
}

// byMarkers is one signal, which says "ours" only if every marker does.
func byMarkers(obj metav1.Object, claim Claim) (all signal) {
	for _, s := range []signal{
		byValues("label", obj.GetLabels, claim.Labels),
		byValues("annotation", obj.GetAnnotations, claim.Annotations),
		byArgoCD(obj, claim),
		byKapp(obj, claim),
	} {
		if s.verdict == Foreign {
			return s
		}
		if s.unmarked || s.verdict == Sole && !all.unmarked {
			all = s
		}
	}
	return all
}

func byValues(what string, get func() map[string]string, want map[string]string) signal {
	if len(want) == 0 {
		return signal{}
	}
	live := get()
	s := signal{verdict: Sole, reason: "it has our owner " + what + "s"}
	for _, key := range slices.Sorted(maps.Keys(want)) {
		switch got := live[key]; got {
		case want[key]:
		case "":
			s = signal{unmarked: true, reason: fmt.Sprintf("it lacks our %s %s=%s", what, key, want[key])}
		default:
			return signal{verdict: Foreign, others: []string{got}, reason: fmt.Sprintf("its %s %s is %q, not %q", what, key, got, want[key])}
		}
	}
	return s
}

// describes reports whether a tool's ID is about obj itself. Controllers copy
// annotations to their children. Argo CD gives cluster-scoped objects a namespace.
func describes(obj metav1.Object, groupAndKind, namespace, name string) bool {
	kind := kinds.Of(obj)
	return name == obj.GetName() && (obj.GetNamespace() == "" || namespace == obj.GetNamespace()) &&
		(kind.Kind == "" || groupAndKind == kind.Group+"/"+kind.Kind)
}

// byArgoCD reads "APP:GROUP/KIND:NAMESPACE/NAME".
func byArgoCD(obj metav1.Object, claim Claim) signal {
	if claim.argoApp == nil {
		return signal{}
	}
	const key, installation = "argocd.argoproj.io/tracking-id", "argocd.argoproj.io/installation-id"
	annotations := obj.GetAnnotations()
	parts := strings.SplitN(annotations[key], ":", 3) // a name may hold colons
	if len(parts) < 3 {
		return signal{unmarked: true, reason: "it lacks a valid annotation " + key}
	}
	namespace, name, _ := strings.Cut(parts[2], "/")
	switch id := annotations[installation]; {
	case !describes(obj, parts[1], namespace, name):
		return signal{unmarked: true, reason: "its annotation " + key + " describes another object"}
	case parts[0] != *claim.argoApp:
		return signal{verdict: Foreign, others: parts[:1], reason: fmt.Sprintf("it belongs to the Argo CD application %q", parts[0])}
	case id != claim.Annotations[installation]:
		return signal{verdict: Foreign, others: parts[:1], reason: fmt.Sprintf("it belongs to another Argo CD installation, with the ID %q", id)}
	}
	return signal{verdict: Sole, reason: "Argo CD tracks it for our application"}
}

// byKapp reads "v1;NAMESPACE/GROUP/KIND/NAME;APIVERSION".
func byKapp(obj metav1.Object, claim Claim) signal {
	if !claim.kapp {
		return signal{}
	}
	annotations := obj.GetAnnotations()
	if _, optedIn := annotations["kapp.k14s.io/owned-for-deletion"]; optedIn {
		return signal{}
	}
	if parts := strings.Split(annotations["kapp.k14s.io/identity"], ";"); len(parts) == 3 && parts[0] == "v1" {
		if id := strings.Split(parts[1], "/"); len(id) == 4 && describes(obj, id[1]+"/"+id[2], id[0], id[3]) {
			return signal{}
		}
	}
	return signal{unmarked: true, reason: "it lacks an annotation kapp.k14s.io/identity that describes it"}
}
