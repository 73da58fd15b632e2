package gonetest

import (
	"net/http"
	"time"
)

var scenarios = []struct {
	name      string
	finalizer bool
	run       func(*trial) (problem string)
}{
	{"ordinary", false, func(t *trial) string { return t.succeeds() }},
	{"already gone", false, func(t *trial) string {
		t.remove()
		return t.succeeds()
	}},
	{"gone just before", false, func(t *trial) string { return t.succeeds(beforeDelete(t.remove)) }},
	{"lost reply", false, func(t *trial) string {
		_ = t.call(t.Timeout, Rule{Method: http.MethodDelete, Times: 1, Fault: LostReply}) // it may fail
		return t.succeeds()
	}},
	{"finalizer", true, func(t *trial) string { return t.succeeds(t.whileWaiting(t.release)) }},
	{"silent watch", true, func(t *trial) string {
		return t.succeeds(t.whileWaiting(t.release), Rule{Method: "WATCH", Fault: Silent})
	}},
	{"replaced before", false, func(t *trial) string {
		t.replace()
		return t.sparesSuccessor()
	}},
	{"replaced just before", false, func(t *trial) string { return t.sparesSuccessor(beforeDelete(t.replace)) }},
	{"replaced while waiting", true, func(t *trial) string { return t.sparesSuccessor(t.whileWaiting(t.replace)) }},
	{"proxy 404", false, func(t *trial) string {
		return t.fails(Rule{Path: "/" + t.Resource.Resource, Fault: ProxyNotFound})
	}},
	{"server error", false, func(t *trial) string { return t.fails(Rule{Method: http.MethodDelete, Fault: ServerError}) }},
	{"forbidden while waiting", true, func(t *trial) string {
		in := "/" + t.Resource.Resource
		// A read before the DELETE must still work, so that the wait is reached.
		var forbid Injector
		t.Config = t.wrapped(&forbid)
		return t.fails(beforeDelete(func() {
			forbid.Reset(Rule{Method: http.MethodGet, Path: in, Fault: Forbidden}, Rule{Method: "WATCH", Fault: Forbidden})
		}))
	}},
}

func beforeDelete(f func()) Rule { return Rule{Method: http.MethodDelete, Times: 1, Before: f} }

// whileWaiting calls f a little after the DELETE.
func (t *trial) whileWaiting(f func()) Rule {
	return beforeDelete(func() {
		t.staging.Go(func() {
			for began := time.Now(); time.Since(began) < t.Timeout; time.Sleep(20 * time.Millisecond) {
				if obj := t.live(); obj == nil || obj.GetDeletionTimestamp() != nil {
					break
				}
			}
			time.Sleep(700 * time.Millisecond)
			f()
		})
	})
}

func (t *trial) succeeds(rules ...Rule) string {
	if err := t.call(t.Timeout, rules...); err != nil {
		return "it failed: " + err.Error()
	}
	if obj := t.live(); obj != nil && obj.GetUID() == t.object.GetUID() {
		return "it returned nil while the object still existed"
	}
	return ""
}

func (t *trial) sparesSuccessor(rules ...Rule) string {
	problem := t.succeeds(rules...)
	t.staging.Wait()
	if obj := t.live(); obj == nil || obj.GetUID() != t.object.GetUID() && obj.GetDeletionTimestamp() != nil {
		return "it deleted another object that had taken the name"
	}
	return problem
}

func (t *trial) fails(rules ...Rule) string {
	if t.call(t.Timeout/5, rules...) == nil && t.live() != nil {
		return "it returned nil while the object still existed"
	}
	return ""
}
