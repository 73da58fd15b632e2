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

func byMarkers(what string, get func() map[string]string, want map[string]string) signal {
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

// byArgoCD reads "APP:GROUP/KIND:NAMESPACE/NAME". Controllers copy annotations
// to their children, so an ID counts only on the object that it describes.
func byArgoCD(obj metav1.Object, app *string) signal {
	if app == nil {
		return signal{}
	}
	const key = "argocd.argoproj.io/tracking-id"
	parts := strings.SplitN(obj.GetAnnotations()[key], ":", 3) // a name may hold colons
	if len(parts) < 3 {
		return signal{unmarked: true, reason: "it lacks a valid annotation " + key}
	}
	kind := kinds.Of(obj)
	namespace, name, _ := strings.Cut(parts[2], "/")
	switch {
	case name != obj.GetName(),
		obj.GetNamespace() != "" && namespace != obj.GetNamespace(),
		kind.Kind != "" && parts[1] != kind.Group+"/"+kind.Kind:
		return signal{unmarked: true, reason: "its annotation " + key + " describes another object"}
	case parts[0] != *app:
		return signal{verdict: Foreign, others: parts[:1], reason: fmt.Sprintf("it belongs to the Argo CD application %q", parts[0])}
	}
	return signal{verdict: Sole, reason: "Argo CD tracks it for our application"}
}
