package gone

import (
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gone/gone/ownership"
)

// Options adjust a delete. The zero value deletes, and waits until the target
// is gone or the context ends. Claim, Keep, Propagation and GracePeriodSeconds
// apply to Kubernetes objects only.
type Options struct {
	// Claim, if set, keeps each object that is someone else's too, or instead.
	Claim *ownership.Claim
	// Keep keeps each object for which one of these gives a reason.
	Keep []ownership.Keep

	// Propagation says what becomes of dependents. By default they are collected
	// in the background, a Job's Pods too, unless the object's own orphan or
	// foregroundDeletion finalizer says otherwise. Naming a policy makes the
	// server drop those finalizers.
	Propagation metav1.DeletionPropagation
	// GracePeriodSeconds, if set, replaces a Pod's grace period. It also
	// shortens that of a Pod which is already terminating.
	GracePeriodSeconds *int64

	// NoWait is for reconcilers. The call never sleeps: it retries no fault,
	// and returns Pending or Blocked, with a nil error, for what is not yet
	// gone. Call again until the results are done.
	NoWait bool
	// SendOnly is for callers that neither wait nor call again. Every DELETE is
	// sent, in stage order and with retries, but no stage waits for the last to
	// go, so an operator can be removed before it has cleared its finalizers.
	// What is not yet gone is Pending, with a nil error.
	SendOnly bool
	// DryRun looks and checks, but sends no request that changes anything. It
	// does not show whether the server would allow the DELETE.
	DryRun bool

	// Progress is called each time a target's result changes. Calls do not
	// overlap, and should return quickly.
	Progress func(Result)
	// Concurrency bounds the requests in flight, apart from watches. The
	// default is 100.
	Concurrency int
}

func (o *Options) validate() error {
	switch {
	case !slices.Contains([]metav1.DeletionPropagation{
		"", metav1.DeletePropagationBackground, metav1.DeletePropagationForeground, metav1.DeletePropagationOrphan,
	}, o.Propagation):
		return fmt.Errorf("Options.Propagation is %q, and must be Background, Foreground or Orphan", o.Propagation)
	case o.GracePeriodSeconds != nil && *o.GracePeriodSeconds < 0:
		return errors.New("Options.GracePeriodSeconds is negative")
	case o.Concurrency < 0:
		return errors.New("Options.Concurrency is negative")
	case slices.ContainsFunc(o.Keep, func(k ownership.Keep) bool { return k == nil }):
		return errors.New("Options.Keep holds a nil function")
	case o.Claim != nil:
		return o.Claim.Validate()
	}
	return nil
}

// checks reports whether an object's metadata decides if it is deleted.
func (o *Options) checks() bool { return o.Claim != nil || len(o.Keep) > 0 }

// waits reports whether the call stays until its targets are gone.
func (o *Options) waits() bool { return !o.NoWait && !o.SendOnly }
