package uninstall

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/gone/gone"
)

// Run uninstalls a release through b, as helm.Uninstall describes.
func Run(ctx context.Context, b Backend, name string, opts Options) (Result, error) {
	result := Result{Name: name}
	r, err := open(ctx, b, name, opts)
	if err == nil && len(r.revisions) == 0 {
		err = r.withoutRecord(ctx, &result)
	} else if err == nil {
		err = r.uninstall(ctx, &result)
	}
	return result, named(name, err)
}

// Exists reports whether a release is installed, as helm.Exists describes.
func Exists(ctx context.Context, b Backend, name string) (bool, error) {
	r, err := open(ctx, b, name, Options{})
	if err != nil || len(r.revisions) == 0 {
		return false, named(name, err)
	}
	if b.Driver != memoryDriver {
		if err = r.connect(); err == nil {
			err = r.findRecords(ctx)
		}
	}
	return err == nil && r.newest().Status != uninstalled, named(name, err)
}

func named(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("Helm release %q: %w", name, err)
}

func (r *release) uninstall(ctx context.Context, result *Result) error {
	objects, err := r.prepare(ctx)
	if err != nil {
		return err
	}
	// A record that says "uninstalled" has had its hooks, but proves nothing of
	// its objects: Helm writes it after a failed wait too.
	wasUninstalled := r.newest().Status == uninstalled
	hooks := r.planHooks()
	if !wasUninstalled && !r.DryRun {
		if err := hooks.before(ctx); err != nil {
			return err
		}
	}
	if result.Objects, err = r.deleteObjects(ctx, objects, hooks); err != nil {
		if isPending(result.Objects) && !hasOutcome(result.Objects, gone.Failed) && !r.NoWait {
			result.Outcome = gone.Pending
		}
		return err
	}
	if r.DryRun {
		result.Outcome = gone.WouldDelete
		return nil
	}

	finish := r.purge
	if r.KeepHistory {
		finish = r.retire
	}
	if err := finish(ctx); err != nil {
		return err
	}
	if err := r.checkUnchanged(ctx); err != nil {
		return err
	}
	switch {
	case isPending(result.Objects):
		result.Outcome = gone.Pending
	case wasUninstalled && r.KeepHistory && !hasOutcome(result.Objects, gone.Deleted):
		result.Outcome, result.Reason = gone.AlreadyGone, "its history says so, and none of its objects is left to delete"
	default:
		result.Outcome = gone.Deleted
	}
	return nil
}

// prepare does all the reading that comes before the first change.
func (r *release) prepare(ctx context.Context) (*objects, error) {
	if err := r.connect(); err != nil {
		return nil, err
	}
	var (
		listing sync.WaitGroup
		listErr error
	)
	listing.Go(func() { listErr = r.findRecords(ctx) })
	objects, err := r.readObjects()
	listing.Wait()
	return objects, cmp.Or(listErr, err)
}

func hasOutcome(results []gone.Result, outcome gone.Outcome) bool {
	return slices.ContainsFunc(results, func(r gone.Result) bool { return r.Outcome == outcome })
}

func isPending(results []gone.Result) bool { return hasOutcome(results, gone.Pending) }
