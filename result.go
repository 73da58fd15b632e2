package gone

import (
	"slices"
	"strconv"

	"github.com/gone/gone/target"
)

// An Outcome is what became of a target.
type Outcome int

const (
	// Failed means that the target may still exist. Keep it in state.
	Failed Outcome = iota
	// Deleted means that it existed, and is now proved gone.
	Deleted
	// AlreadyGone means that it was proved gone before we deleted it.
	AlreadyGone
	// Replaced means that it was already gone, and that another object has its
	// name. That object was left alone.
	Replaced
	// Kept means that it lives on, because it is someone else's or is marked to
	// be kept. Forget it.
	Kept
	// Pending means that its deletion has begun, and not ended.
	Pending
	// Blocked means that it was not deleted, because of another target of the set.
	Blocked
	// WouldDelete is a dry run's Deleted.
	WouldDelete
	// Released means that [Release] gave up our fields of it.
	Released
)

// String returns the name of the outcome's constant.
func (o Outcome) String() string {
	if o < Failed || o > Released {
		return "Outcome(" + strconv.Itoa(int(o)) + ")"
	}
	return [...]string{"Failed", "Deleted", "AlreadyGone", "Replaced", "Kept", "Pending", "Blocked", "WouldDelete", "Released"}[o]
}

// A Result says what became of one target.
type Result struct {
	Target target.Target
	// Name names the target for a person, with its kind and namespace if they
	// were learnt.
	Name    string
	Outcome Outcome
	// Reason explains the outcome to a person. It holds no time or duration, so
	// it suits a status condition. Its text may change.
	Reason string
	// Stage is the target's place in the order of [DeleteAll], from 1 to 5.
	Stage int
	// Err is set for Failed, and for Pending and Blocked if the call was meant
	// to wait. If the wait ran out of time, it is a *waiter.TimeoutError.
	Err error
}

// Done reports whether the caller can forget the target.
func (r Result) Done() bool {
	switch r.Outcome {
	case Deleted, AlreadyGone, Replaced, Kept, Released:
		return true
	default:
		return false
	}
}

// Warning returns what a person should be told about a call that succeeded
// without deleting: for AlreadyGone, Replaced and Kept.
func (r Result) Warning() (summary, detail string, ok bool) {
	switch r.Outcome {
	case AlreadyGone:
		summary = r.Name + " was already deleted"
	case Replaced:
		summary = r.Name + " was already deleted, and replaced"
	case Kept:
		summary = r.Name + " was not deleted"
	default:
		return "", "", false
	}
	return summary, summary + ": " + r.Reason + ".", true
}

// String gives the name, the outcome and the reason on one line.
func (r Result) String() string {
	if r.Reason == "" {
		return r.Name + ": " + r.Outcome.String()
	}
	return r.Name + ": " + r.Outcome.String() + ": " + r.Reason
}

// AllDone reports whether every result is done.
func AllDone(results []Result) bool {
	return !slices.ContainsFunc(results, func(r Result) bool { return !r.Done() })
}
