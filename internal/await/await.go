// Package await waits until items are gone. It is the one wait behind both
// package waiter and gone.Delete.
package await

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/gone/gone/internal/follow"
	"github.com/gone/gone/internal/kinds"
	"github.com/gone/gone/internal/retry"
	"github.com/gone/gone/internal/thing"
)

// All waits for items that have been seen to exist, and keeps their State up to
// date. It calls changed with an item's index each time that State changes,
// perhaps from several goroutines at once. It returns an error for each item,
// which is nil for those that went.
func All(ctx context.Context, s *retry.Session, items []*thing.Item, changed func(i int)) []error {
	failures := make([]error, len(items))
	var groups sync.WaitGroup
	for _, indexes := range thing.Group(items) {
		g := &group{session: s, items: items, failures: failures, changed: changed, left: map[string][]int{}}
		for _, i := range indexes {
			g.left[items[i].Name] = append(g.left[items[i].Name], i)
		}
		groups.Go(func() { g.run(ctx, indexes) })
	}
	groups.Wait()
	return failures
}

// A group is the items of one Place, which share a watch and a poll.
type group struct {
	session  *retry.Session
	items    []*thing.Item
	failures []error
	changed  func(int)

	mu   sync.Mutex
	left map[string][]int // by name
}

func (g *group) run(ctx context.Context, indexes []int) {
	first := g.items[indexes[0]]
	loop := follow.Loop{Poll: g.poll}
	if first.Remote != nil {
		loop.Fast = first.Remote.Poll
	} else {
		// A poll may cost a request per object, so large groups poll less often.
		extra := time.Duration(len(indexes)) * 2 * time.Millisecond
		loop.Fast = retry.Backoff{Min: 100*time.Millisecond + extra, Max: 2*time.Second + extra}
		loop.Slow = retry.Backoff{Min: 2*time.Second + extra, Max: 10*time.Second + extra}
		loop.Stream = g.stream(first, indexes)
	}
	err := loop.Run(ctx)
	for _, indexes := range g.left {
		for _, i := range indexes {
			if !g.items[i].State.Gone() && g.failures[i] == nil {
				g.failures[i] = err
			}
		}
	}
}

func (g *group) stream(first *thing.Item, indexes []int) follow.Stream {
	s := follow.Stream{From: first.SeenAt, Event: g.event}
	whole := kinds.Explains(first.Place.Kind)
	s.Open = func(ctx context.Context, opts metav1.ListOptions) (watch.Interface, error) {
		return first.Client.Watch(ctx, opts, whole)
	}
	if len(g.left) == 1 {
		s.Name = first.Name
	} else if c, ok := first.Client.(thing.Collection); ok {
		s.Now = func(ctx context.Context) (version string) {
			_ = g.session.Do(ctx, retry.Policy{Once: true}, func(ctx context.Context) error {
				page, err := c.List(ctx, metav1.ListOptions{Limit: 1})
				if err == nil {
					version = page.ResourceVersion
				}
				return err
			})
			return version
		}
	}
	for _, i := range indexes {
		if before(g.items[i].SeenAt, s.From) {
			s.From = g.items[i].SeenAt
		}
	}
	return s
}

// before orders resourceVersions. If a server's are not numbers, the watch may
// start late, and the poll makes up for it.
func before(a, b string) bool {
	x, errA := strconv.ParseUint(a, 10, 64)
	y, errB := strconv.ParseUint(b, 10, 64)
	return errA == nil && errB == nil && x < y
}

func (g *group) event(kind watch.EventType, obj metav1.Object) follow.Step {
	g.mu.Lock()
	defer g.mu.Unlock()
	step := follow.Continue
	for _, i := range g.left[obj.GetName()] {
		switch it := g.items[i]; {
		case it.State.Gone(), before(obj.GetResourceVersion(), it.SeenAt):
			// This is history that the shared watch replays for another item.
		case obj.GetUID() != it.UID, kind == watch.Deleted && it.UID == "":
			step = follow.PollNow
		case kind == watch.Deleted:
			g.note(i, thing.Sight{})
			step = max(step, follow.Progress)
		default:
			g.note(i, thing.Sight{Object: obj})
		}
	}
	if len(g.left) == 0 {
		return follow.Done
	}
	return step
}

func (g *group) poll(ctx context.Context) (done bool, _ error) {
	var (
		indexes []int
		items   []*thing.Item
	)
	g.mu.Lock()
	for _, named := range g.left {
		for _, i := range named {
			if it := *g.items[i]; !it.State.Gone() && g.failures[i] == nil {
				indexes, items = append(indexes, i), append(items, &it) // a copy, which events leave alone
			}
		}
	}
	g.mu.Unlock()

	thing.LookAll(ctx, g.session, items, true, func(n int, sight thing.Sight, err error) {
		g.mu.Lock()
		defer g.mu.Unlock()
		switch i := indexes[n]; {
		case g.items[i].State.Gone():
		case err != nil:
			g.failures[i] = err
			g.retire(g.items[i].Name)
		default:
			g.note(i, sight)
		}
	})
	g.mu.Lock()
	defer g.mu.Unlock()
	return len(g.left) == 0, nil
}

func (g *group) note(i int, sight thing.Sight) {
	it := g.items[i]
	was := it.State
	it.Note(sight)
	if it.Remote != nil && was.Presence == thing.Terminating {
		switch {
		case it.State.Presence == thing.Terminating:
			it.Assumed = false
		case it.State.Presence != thing.Present:
		case it.Assumed || it.Remote.Misses > 1: // an eventually consistent API may flap
			it.State = was
		default:
			g.failures[i] = errors.New("its deletion has stopped, and it still exists; delete it again")
			g.retire(it.Name)
			return
		}
	}
	if it.State.Gone() {
		g.failures[i] = nil
		g.retire(it.Name)
	}
	if !was.Equal(it.State) {
		g.changed(i)
	}
}

// retire stops following a name once each item with that name is settled.
func (g *group) retire(name string) {
	for _, i := range g.left[name] {
		if !g.items[i].State.Gone() && g.failures[i] == nil {
			return
		}
	}
	delete(g.left, name)
}
