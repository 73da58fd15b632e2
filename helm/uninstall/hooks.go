package uninstall

import (
	"cmp"
	"context"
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

// The descriptions of a record while it is uninstalling. The second tells a
// retry not to run the pre-delete hooks again: what they need may be gone.
const (
	inProgress   = "Deletion in progress (or silently failed)"
	pastTheHooks = "Deletion in progress; the pre-delete hooks have run"
)

// hooks runs the hooks of one uninstall.
type hooks struct {
	*release
	enabled bool
	// again means that an earlier uninstall got far enough to have run some.
	again bool
}

func (r *release) planHooks() *hooks {
	status := r.newest().Status
	return &hooks{release: r, enabled: !r.DisableHooks && status != uninstalled, again: status == uninstalling}
}

// before marks the release as uninstalling, and runs the pre-delete hooks.
func (h *hooks) before(ctx context.Context) error {
	rev := h.newest()
	if h.again && rev.Description == pastTheHooks {
		return nil
	}
	if err := h.save(ctx, rev, uninstalling, inProgress); err != nil || !h.enabled || len(rev.Hooks[preDelete]) == 0 {
		return err
	}
	if err := h.run(ctx, preDelete); err != nil {
		return err
	}
	return h.save(ctx, rev, uninstalling, pastTheHooks)
}

func (h *hooks) after(ctx context.Context) error {
	if !h.enabled || len(h.newest().Hooks[postDelete]) == 0 {
		return nil
	}
	return h.run(ctx, postDelete)
}

func (h *hooks) run(ctx context.Context, event string) error {
	if h.again {
		if err := h.clear(ctx, event); err != nil {
			return errs.Wrap(err, "cannot remove what an earlier run of its %s hooks left", event)
		}
	}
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
		// A hook that does not parse, as one with generateName, is Helm's to handle.
		found, _ := manifest.Read(strings.NewReader(text))
		for _, o := range found {
			if o.Kind != kinds.CRD.Kind && o.Kind != kinds.Namespace.Kind { // they take their contents along
				targets = append(targets, h.cluster.Target(refTo(o, h.newest().Namespace)))
			}
		}
	}
	notOurHook := func(obj metav1.Object) string {
		if !strings.Contains(strings.ToLower(obj.GetAnnotations()["helm.sh/hook"]), event) {
			return "it is not a hook"
		}
		return ""
	}
	_, err := gone.DeleteAll(ctx, targets, gone.Options{Keep: []ownership.Keep{notOurHook}})
	return err
}
