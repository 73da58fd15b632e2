package uninstall

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gone/gone"
	"github.com/gone/gone/internal/errs"
	"github.com/gone/gone/internal/getter"
	"github.com/gone/gone/internal/kinds"
	"github.com/gone/gone/internal/manifest"
	"github.com/gone/gone/ownership"
	"github.com/gone/gone/target"
)

const (
	preDelete  = "pre-delete"
	postDelete = "post-delete"

	defaultHookTimeout = 5 * time.Minute
)

// phases are the descriptions that a record has while it is uninstalling. They
// tell a retry which hooks may have left objects, and which must not run again,
// since what they need may be gone. The first is Helm's own.
var phases = []string{
	inPreDelete:    "Deletion in progress (or silently failed)",
	pastPreDelete:  "Deletion in progress; the pre-delete hooks have run",
	inPostDelete:   "Deletion in progress; the post-delete hooks are running",
	pastPostDelete: "Deletion in progress; the post-delete hooks have run",
}

const (
	notBegun = iota - 1
	inPreDelete
	pastPreDelete
	inPostDelete
	pastPostDelete
)

// hooks runs the hooks of one uninstall.
type hooks struct {
	*release
	enabled bool
	reached int // the phase in which an earlier uninstall stopped
}

func (r *release) planHooks() *hooks {
	rev := r.newest()
	h := &hooks{release: r, enabled: !r.DisableHooks && rev.Status != uninstalled, reached: notBegun}
	if rev.Status == uninstalling {
		h.reached = max(slices.Index(phases, rev.Description), inPreDelete)
	}
	return h
}

// before marks the release as uninstalling, and runs the pre-delete hooks.
func (h *hooks) before(ctx context.Context) error {
	if h.reached == notBegun {
		if err := h.save(ctx, h.newest(), uninstalling, phases[inPreDelete]); err != nil {
			return err
		}
	}
	return h.pass(ctx, preDelete, inPreDelete)
}

func (h *hooks) after(ctx context.Context) error { return h.pass(ctx, postDelete, inPostDelete) }

// pass takes the release through the phase in which an event's hooks run.
func (h *hooks) pass(ctx context.Context, event string, phase int) error {
	if !h.enabled || len(h.newest().Hooks[event]) == 0 || h.reached > phase {
		return nil
	}
	if h.reached == phase {
		if err := h.clear(ctx, event); err != nil {
			return errs.Wrap(err, "cannot remove what an earlier run of its %s hooks left", event)
		}
	}
	if err := h.save(ctx, h.newest(), uninstalling, phases[phase]); err != nil {
		return err
	}
	if err := h.run(ctx, event); err != nil {
		return err
	}
	return h.save(ctx, h.newest(), uninstalling, phases[phase+1])
}

func (h *hooks) run(ctx context.Context, event string) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	clients, err := getter.New(ctx, h.config, h.newest().Namespace)
	if err != nil {
		return err
	}
	run := HookRun{Event: event, Timeout: cmp.Or(h.HookTimeout, defaultHookTimeout), Getter: clients, ctx: ctx, release: h.release}
	err = detachErr(ctx, func() error { return h.newest().RunHooks(run) })
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return errs.Wrap(errs.Ended(ctx), "its %s hooks did not finish", event)
	}
	return errs.Wrap(err, "a %s hook failed; mend it and try again, or disable hooks", event)
}

// clear deletes the hook objects of an earlier attempt. Helm does so only for
// the policy before-hook-creation, and with any other could never run them again.
func (h *hooks) clear(ctx context.Context, event string) error {
	var targets []target.Target
	for _, text := range h.newest().Hooks[event] {
		found, _ := manifest.Read(strings.NewReader(text)) // Helm will say what is wrong with it
		for _, o := range found {
			if o.Name != "" && o.Kind != kinds.CRD.Kind && o.Kind != kinds.Namespace.Kind { // they take their contents along
				targets = append(targets, h.cluster.Target(refTo(o, h.newest().Namespace)))
			}
		}
	}
	// An object that an install's hook made may hold data, unless it only runs.
	notOurs := func(obj metav1.Object) string {
		events, kind := strings.ToLower(obj.GetAnnotations()["helm.sh/hook"]), kinds.Of(obj).GroupKind()
		others := strings.NewReplacer(preDelete, "", postDelete, "", ",", "", " ", "").Replace(events)
		if !strings.Contains(events, event) || others != "" && kind != kinds.Job && kind != kinds.Pod {
			return "it was not made by an uninstall"
		}
		return ""
	}
	_, err := gone.DeleteAll(ctx, targets, gone.Options{Keep: []ownership.Keep{ownership.KeepHelm, notOurs}})
	return err
}
