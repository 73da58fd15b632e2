package gone

import (
	"context"
	"errors"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/gone/gone/internal/kinds"
	"github.com/gone/gone/internal/thing"
)

// plan does all that comes before the first DELETE, and reports whether the
// run may go on.
func (r *run) plan(ctx context.Context) bool {
	for _, t := range r.tasks {
		switch {
		case r.refusal != nil:
			r.fail(t, r.refusal)
		case t.Invalid != nil:
			r.fail(t, t.Invalid)
		case t.Remote != nil && t.Remote.Delete == nil:
			r.fail(t, errors.New("Calls.Delete is nil"))
		}
	}
	if r.blockedBy(r.failed) {
		return false
	}
	thing.ResolveAll(ctx, r.session, itemsOf(r.tasks), func(i int, err error) { r.fail(r.tasks[i], err) })
	if r.blockedBy(invalid) {
		return false
	}
	for _, t := range r.open(func(t *task) bool { return t.State.Gone() }) {
		r.settle(t, AlreadyGone, "no CRD defines its kind any more")
	}

	r.lookFirst(ctx)
	r.mergeTwins()
	r.trustOwnCRDs()
	// A withdrawal can find that the other owner has just left, and that
	// decides what is spared.
	r.each(r.open(func(t *task) bool { return t.withdrawal != nil }), func(t *task) { r.step(ctx, t, false) })
	// What could not be checked might have spared any of the rest.
	if r.checks() && r.blockedBy(func(t *task) bool { return r.failed(t) && t.Remote == nil }) {
		return false
	}
	r.order()
	r.hasWebhooks = len(r.open(isWebhookConfiguration)) > 0
	return true
}

// lookFirst looks at each target that cannot be deleted blind.
func (r *run) lookFirst(ctx context.Context) {
	controllers, customs := 0, false // the last stage that may hold a controller
	for _, t := range r.tasks {
		if kind := t.Place.Kind.Kind; t.Remote == nil && (t.stage == workloadStage || kind == "Service" || kind == "Ingress") {
			controllers = max(controllers, t.stage)
		}
		// Only the set's own CRDs can explain a 404 for these.
		customs = customs || thing.Unserved(t.err) || !t.InCluster() && t.Remote == nil && (t.stage == customStage || t.Place.Kind.Empty())
	}
	tasks := r.open(func(t *task) bool {
		return t.UID == "" || t.Place.Kind.Empty() || r.checks() || r.DryRun ||
			r.Propagation == "" && orphansByDefault(t.Place.Kind) ||
			t.stage < controllers || customs && t.Place.Kind == kinds.CRD
	})
	thing.LookAll(ctx, r.session, itemsOf(tasks), false, func(i int, sight thing.Sight, err error) {
		r.judge(tasks[i], sight, err)
	})
}

// mergeTwins lets one task stand for all that mean the same object.
func (r *run) mergeTwins() {
	type identity struct {
		name  string
		uid   types.UID
		thing *thing.Thing // in place of a UID
	}
	first := make(map[identity]*task, len(r.tasks))
	r.byUID = make(map[types.UID]*task, len(r.tasks))
	for _, t := range r.open(every) {
		id := identity{name: t.Name, uid: t.UID}
		if t.UID == "" {
			id.thing = t.Thing
		}
		switch same := first[id]; {
		case same == nil:
			first[id] = t
			if t.UID != "" {
				r.byUID[t.UID] = t
			}
		case !apart(same, t):
			t.same, t.settled, same.twins = same, true, append(same.twins, t)
		}
	}
}

// apart reports whether two tasks with one name and UID are still distinct, as
// in a cluster and its restored copy.
func apart(a, b *task) bool {
	differ := func(a, b string) bool { return a != "" && b != "" && a != b }
	return a.InCluster() && b.InCluster() && a.Place.Via != b.Place.Via ||
		differ(a.Place.Namespace, b.Place.Namespace) || differ(a.Place.Kind.Kind, b.Place.Kind.Kind)
}

// trustOwnCRDs settles objects of an unserved kind whose CRD is in the set and
// absent. So a second run finishes without the right to list CRDs.
func (r *run) trustOwnCRDs() {
	type crd struct {
		via  any
		name string
	}
	absent := map[crd]bool{}
	for _, t := range r.tasks {
		if t.Place.Kind == kinds.CRD && t.State.Presence == thing.Absent {
			absent[crd{t.Place.Via, t.Name}], r.lostCRD = true, true
		}
	}
	for _, t := range r.tasks {
		if !r.lostCRD || !thing.Unserved(t.err) {
			continue
		}
		kind := strings.ToLower(t.Place.Kind.Kind)
		for _, plural := range []string{kind, kind + "s", kind + "es", strings.TrimSuffix(kind, "y") + "ies"} {
			if absent[crd{t.Place.Via, plural + "." + t.Place.Kind.Group}] && t.err != nil {
				t.err = nil
				r.settle(t, AlreadyGone, "its CRD is gone")
			}
		}
	}
}
