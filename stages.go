package gone

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/gone/gone/internal/await"
	"github.com/gone/gone/internal/kinds"
	"github.com/gone/gone/internal/thing"
)

const (
	customStage = iota + 1
	frontStage
	workloadStage
	accessStage
	clusterAccessStage

	firstStage, lastStage = customStage, clusterAccessStage
)

func stageOf(t *task) int {
	const rbac = "rbac.authorization.k8s.io"
	switch kind := t.Place.Kind; kind {
	case kinds.CRD, kinds.ValidatingWebhooks, kinds.MutatingWebhooks,
		schema.GroupKind{Group: "apiregistration.k8s.io", Kind: "APIService"},
		schema.GroupKind{Kind: "Service"}, schema.GroupKind{Group: "networking.k8s.io", Kind: "Ingress"}:
		return frontStage
	case kinds.Namespace, schema.GroupKind{Kind: "ServiceAccount"},
		schema.GroupKind{Group: rbac, Kind: "Role"}, schema.GroupKind{Group: rbac, Kind: "RoleBinding"}:
		return accessStage
	case schema.GroupKind{Group: rbac, Kind: "ClusterRole"}, schema.GroupKind{Group: rbac, Kind: "ClusterRoleBinding"}:
		return clusterAccessStage
	default:
		// An object that could not be read may be a custom resource.
		if !kinds.BuiltIn(kind.Group) || kind.Empty() && t.Remote == nil && t.err != nil {
			return customStage
		}
		return workloadStage
	}
}

// order moves each object to its controller's stage, if that is later.
func (r *run) order() {
	// A cycle of owners only ever raises stages, so this ends.
	for moved := true; moved; {
		moved = false
		for _, t := range r.open(func(t *task) bool { return len(t.owners) > 0 }) {
			for _, ref := range t.owners {
				owner := r.byUID[ref.UID]
				if owner != nil && !owner.settled && ref.Controller != nil && *ref.Controller && owner.stage > t.stage {
					t.stage, moved = owner.stage, true
				}
			}
		}
	}
}

// runStage deletes and confirms one stage, and reports whether the next may start.
func (r *run) runStage(ctx context.Context, stage int) bool {
	tasks := r.open(func(t *task) bool { return t.stage == stage && t.outcome != Pending })
	if r.DryRun {
		for _, t := range tasks {
			r.settle(t, WouldDelete, "")
		}
		return true
	}
	for _, t := range tasks {
		// The garbage collector may get there first, on our behalf.
		for _, ref := range t.owners {
			owner := r.byUID[ref.UID]
			t.touched = t.touched || owner != nil && owner.stage <= stage && (!owner.settled || owner.touched)
		}
	}
	for i, wave := range r.waves(tasks) {
		if i > 0 && !r.spare(ctx) {
			return false
		}
		r.each(slices.DeleteFunc(wave, func(t *task) bool { return t.settled }), func(t *task) { r.remove(ctx, t) })
	}
	r.clearWebhooks(ctx)

	if stage < accessStage {
		r.deferVolumes()
	}
	holds := func(t *task) bool { return t.stage <= stage && t.outcome == Pending }
	r.confirm(ctx, r.open(holds))
	return !r.blockedBy(func(t *task) bool {
		return t.stage <= stage && r.failed(t) || holds(t) && (!r.SendOnly || t.err != nil)
	})
}

// waves orders the DELETEs of one stage. With checks, an object can turn out to
// be kept at its DELETE, so what would take it along is sent afterwards.
func (r *run) waves(tasks []*task) [][]*task {
	owns := map[types.UID]bool{}
	for _, t := range tasks {
		for _, ref := range t.owners {
			owns[ref.UID] = true
		}
	}
	var first, owners, namespaces, remote []*task
	for _, t := range tasks {
		switch {
		case t.Remote != nil:
			remote = append(remote, t)
		case r.checks() && t.Place.Kind == kinds.Namespace:
			namespaces = append(namespaces, t)
		case r.checks() && owns[t.UID]:
			owners = append(owners, t)
		default:
			first = append(first, t)
		}
	}
	waves := slices.DeleteFunc([][]*task{first, owners, namespaces}, func(wave []*task) bool { return len(wave) == 0 })
	if len(waves) == 0 {
		return [][]*task{remote}
	}
	// A remote operation holds its worker until it ends, so those come last.
	waves[len(waves)-1] = append(waves[len(waves)-1], remote...)
	return waves
}

// confirm waits for tasks whose deletion has begun, if the run waits at all.
func (r *run) confirm(ctx context.Context, tasks []*task) {
	if !r.waits() || len(tasks) == 0 {
		return
	}
	for i, err := range await.All(ctx, r.session, itemsOf(tasks), func(i int) { r.lingers(tasks[i]) }) {
		if err != nil {
			r.unconfirmed(ctx, tasks[i], err)
		}
	}
}

// deferVolumes moves the wait for each volume and claim that is in use to the
// stage of the Namespaces, whose deletion may be what frees it.
func (r *run) deferVolumes() {
	namespaces := map[string]bool{}
	for _, t := range r.open(func(t *task) bool { return t.Place.Kind == kinds.Namespace }) {
		namespaces[t.Name] = true
	}
	for _, t := range r.open(func(t *task) bool { return t.outcome == Pending && t.stage < accessStage }) {
		if namespaces[t.Place.Namespace] && slices.Contains(t.State.Finalizers, "kubernetes.io/pvc-protection") ||
			len(namespaces) > 0 && slices.Contains(t.State.Finalizers, "kubernetes.io/pv-protection") {
			t.stage = accessStage
		}
	}
}

func isWebhookConfiguration(t *task) bool {
	return t.Place.Kind == kinds.ValidatingWebhooks || t.Place.Kind == kinds.MutatingWebhooks
}

// clearWebhooks retries the DELETEs that an unreachable webhook refused. If the
// webhook is the set's own, it first removes the set's webhook configurations.
func (r *run) clearWebhooks(ctx context.Context) {
	refused := r.open(func(t *task) bool { return t.webhook != "" && t.outcome != Pending })
	if len(refused) == 0 {
		return
	}
	configurations := r.open(isWebhookConfiguration)
	ours := map[string]bool{}
	for _, t := range configurations {
		// If it cannot be read, the refusal stands, and names the webhook.
		if sight, err := t.Look(ctx, r.session, true); err == nil && sight.Object != nil {
			for _, webhook := range thing.Objects(thing.Content(sight.Object), "webhooks") {
				name, _ := webhook["name"].(string)
				ours[name] = true
			}
		}
	}
	if slices.ContainsFunc(refused, func(t *task) bool { return ours[t.webhook] }) {
		for _, t := range configurations {
			t.stage = customStage
		}
		r.each(configurations, func(t *task) { r.step(ctx, t, true) })
		r.confirm(ctx, r.open(func(t *task) bool { return isWebhookConfiguration(t) && t.outcome == Pending }))
	}
	r.each(refused, func(t *task) {
		if r.NoWait && ours[t.webhook] {
			// The server takes a moment to forget a webhook.
			r.settle(t, Pending, "it waits for the removal of the unreachable webhook "+t.webhook)
			return
		}
		r.step(ctx, t, true)
	})
}
