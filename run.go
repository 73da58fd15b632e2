package gone

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/gone/gone/internal/await"
	"github.com/gone/gone/internal/errs"
	"github.com/gone/gone/internal/retry"
	"github.com/gone/gone/internal/thing"
	"github.com/gone/gone/target"
	"github.com/gone/gone/waiter"
)

// A run is one call of Delete or DeleteAll.
type run struct {
	Options
	session *retry.Session
	tasks   []*task
	byUID   map[types.UID]*task
	// hasWebhooks means that the set has a webhook configuration to delete.
	hasWebhooks bool
	// lostCRD means that a CRD of the set was absent at the start.
	lostCRD bool
	// refusal is why the options were refused, or nil.
	refusal error

	progress sync.Mutex
}

// A task is one target of a run. One goroutine at a time works on it. It keeps
// little of the object, so that a large set stays small.
type task struct {
	thing.Item
	stage int

	outcome Outcome
	reason  string
	err     error
	// settled means that the run has no more to do for it.
	settled bool

	// These are from the last look.
	version    string
	grace      *int64
	owners     []metav1.OwnerReference
	withdrawal *withdrawal

	// touched means that a request of ours may have deleted it.
	touched bool
	// webhook is the unreachable webhook that refused its DELETE, or "".
	webhook string
	// refusedAt is the version at which the server last found a withdrawal invalid.
	refusedAt string
	// spread means that it is kept, and has spared what would take it along.
	spread bool

	// same is the task that stands for this one, and twins are those that it stands for.
	same  *task
	twins []*task
}

func newRun(ts []target.Target, opts Options) *run {
	r := &run{Options: opts, tasks: make([]*task, len(ts)), refusal: opts.validate()}
	r.session = retry.NewSession(max(opts.Concurrency, 0), opts.NoWait)
	for i, t := range ts {
		r.tasks[i] = &task{Item: thing.NewItem(thing.Handle(t))}
		r.tasks[i].stage = stageOf(r.tasks[i])
	}
	return r
}

func (r *run) run(ctx context.Context) {
	if !r.plan(ctx) {
		return
	}
	for stage := firstStage; stage <= lastStage; stage++ {
		if !r.spare(ctx) || !r.runStage(ctx, stage) {
			return
		}
	}
}

// open returns the unsettled tasks that match.
func (r *run) open(match func(*task) bool) []*task {
	var tasks []*task
	for _, t := range r.tasks {
		if !t.settled && match(t) {
			tasks = append(tasks, t)
		}
	}
	return tasks
}

func every(*task) bool { return true }

func itemsOf(tasks []*task) []*thing.Item {
	items := make([]*thing.Item, len(tasks))
	for i, t := range tasks {
		items[i] = &t.Item
	}
	return items
}

func (r *run) each(tasks []*task, f func(*task)) {
	r.session.Each(len(tasks), func(i int) { f(tasks[i]) })
}

func (t *task) result() Result {
	own := t
	if t.same != nil {
		t = t.same
	}
	return Result{Target: target.Target(own.Handle()), Name: t.String(), Outcome: t.outcome, Reason: t.reason, Stage: t.stage, Err: t.err}
}

func (r *run) report(t *task) {
	if r.Progress == nil {
		return
	}
	r.progress.Lock()
	defer r.progress.Unlock()
	r.Progress(t.result())
	for _, twin := range t.twins {
		r.Progress(twin.result())
	}
}

func (r *run) settle(t *task, outcome Outcome, reason string) {
	t.outcome, t.reason, t.settled = outcome, reason, true
	r.report(t)
}

func (r *run) fail(t *task, err error) {
	t.err = fmt.Errorf("%s: %w", t, err)
	r.settle(t, Failed, err.Error())
}

// went settles a task whose State shows that it is gone.
func (r *run) went(t *task) {
	switch {
	case t.touched:
		r.settle(t, Deleted, "")
	case t.State.Presence == thing.Replaced:
		r.settle(t, Replaced, fmt.Sprintf("the object with its name now is another one (UID %s), which was left alone", t.State.UID))
	default:
		r.settle(t, AlreadyGone, "it did not exist when its turn came, so something else removed it")
	}
}

// lingers records the State of a task whose deletion has begun.
func (r *run) lingers(t *task) {
	if t.touched = true; t.State.Gone() {
		r.went(t)
		return
	}
	t.outcome, t.reason = Pending, "it is being deleted"+t.State.Holders()
	r.report(t)
}

// unconfirmed settles a task whose deletion began, but could not be confirmed.
func (r *run) unconfirmed(ctx context.Context, t *task, err error) {
	if !await.Interrupted(ctx, err) {
		r.fail(t, fmt.Errorf("its deletion began, but cannot be confirmed: %w", err))
		return
	}
	t.err = &waiter.TimeoutError{Name: t.String(), State: target.State(t.State), Err: err}
	r.settle(t, Pending, "it is being deleted"+t.State.Holders())
}

// block ends the run for every open task, because of the given ones.
func (r *run) block(by []*task) {
	reason := "it waits for " + by[0].String()
	if len(by) > 1 {
		reason += fmt.Sprintf(" and %d more", len(by)-1)
	}
	for _, t := range r.open(every) {
		if r.waits() {
			t.err = fmt.Errorf("%s: not gone: %s", t, reason)
		}
		if t.outcome != Pending {
			r.settle(t, Blocked, reason)
		}
	}
}

// blockedBy blocks the rest of the set if any task matches, and reports whether one did.
func (r *run) blockedBy(match func(*task) bool) bool {
	by := slices.DeleteFunc(slices.Clone(r.tasks), func(t *task) bool { return t.same != nil || !match(t) })
	if len(by) > 0 {
		r.block(by)
	}
	return len(by) > 0
}

// failed reports whether t has failed in a way that holds others back. An object
// whose kind is not served does not, since nothing could ever change that.
func (r *run) failed(t *task) bool {
	if !t.settled || t.outcome != Failed {
		return false
	}
	unserved := thing.Unserved(t.err) ||
		r.lostCRD && errors.Is(t.err, thing.ErrUnsettled) ||
		!r.checks() && errors.Is(t.err, thing.ErrHidden) // with checks, it may be one to keep
	return !unserved
}

func invalid(t *task) bool {
	var reason *thing.InvalidError
	return t.Invalid != nil || t.err != nil && errors.As(t.err, &reason)
}

// summary returns the one error for a set, or nil.
func (r *run) summary(ctx context.Context, results []Result) error {
	if r.refusal != nil {
		return r.refusal
	}
	var (
		problems []errs.Problem
		counts   [Released + 1]int
		done     int
	)
	for i, result := range results {
		if counts[result.Outcome]++; result.Done() {
			done++
		}
		if t := r.tasks[i]; t.err != nil && t.outcome != Blocked {
			problems = append(problems, await.Problem(ctx, &t.Item, t.err))
		}
	}
	if len(problems) == 0 {
		return nil
	}
	var parts []string
	for _, outcome := range []Outcome{Failed, Pending, Blocked} {
		if counts[outcome] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[outcome], strings.ToLower(outcome.String())))
		}
	}
	return errs.Summary(fmt.Sprintf("%d of %d targets are done; %s", done, len(results), strings.Join(parts, ", ")), problems)
}
