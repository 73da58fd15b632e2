package gone_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/gone/gone"
	"github.com/gone/gone/notfound"
	"github.com/gone/gone/target"
)

var answers = map[rune]error{
	'.': nil,
	'n': status.Error(codes.NotFound, "no such thing"),
	'?': notfound.FromResponse(&http.Response{StatusCode: http.StatusNotFound}),
	'd': target.ErrDeleting,
	'u': status.Error(codes.Unavailable, "busy"),
	't': status.Error(codes.ResourceExhausted, "quota"),
	'r': syscall.ECONNRESET,
	'c': status.Error(codes.Aborted, "in progress"),
	'p': status.Error(codes.PermissionDenied, "denied"),
}

// script returns a call that gives each answer in turn, and then the last for
// ever. It notes each call in log.
func script(name, text string, log *string) func(context.Context) error {
	if text == "" {
		return nil
	}
	return func(context.Context) error {
		*log += name
		answer := rune(text[0])
		text = text[min(1, len(text)-1):]
		return answers[answer]
	}
}

func TestRemote(t *testing.T) {
	noWait := gone.Options{NoWait: true}
	for name, tc := range map[string]struct {
		get, remove, await string
		calls              target.Calls
		young              bool
		opts               gone.Options
		want               gone.Outcome
		log, err           string
	}{
		"ordinary":                       {get: "..n", remove: ".", want: gone.Deleted, log: "GDGG"},
		"never existed":                  {get: "n", remove: ".", want: gone.AlreadyGone, log: "G"},
		"gone just before":               {get: ".n", remove: "n", await: ".", want: gone.AlreadyGone, log: "GDG"},
		"an unsure delete":               {get: ".n", remove: "?", want: gone.AlreadyGone, log: "GDG"},
		"an unsure get":                  {get: "?", remove: ".", log: "G", err: "Trust404"},
		"an unsure get after the delete": {get: ".?", remove: ".", log: "GDG", err: "cannot be confirmed"},
		"a reset, then its own code":     {get: "r?", remove: ".", calls: target.Calls{Classifier: notfound.Classifier{Trust404: true}}, want: gone.AlreadyGone, log: "GG"},
		"delete and get disagree":        {get: ".", remove: "n", log: "G" + strings.Repeat("DG", 5), err: "name the same resource"},
		"the same, NoWait":               {get: ".", remove: "n", opts: noWait, log: "GDG", err: "name the same resource"},
		"a lost reply":                   {get: ".n", remove: "un", await: ".", want: gone.Deleted, log: "GDDG"},
		"throttled, and gone meanwhile":  {get: ".n", remove: "tn", want: gone.AlreadyGone, log: "GDDG"},
		"denied":                         {get: ".", remove: "p", log: "GD", err: "denied"},
		"in use":                         {get: ".", remove: "c", log: "GDG", err: "in progress"},
		"a lost reply, then in use":      {get: ".", remove: "uc", err: "in progress"},
		"a lost reply, then under way":   {get: "...n", remove: "uc", want: gone.Deleted, log: "GDDGGG"},
		"under way, and get says so":     {get: ".dn", remove: "c", want: gone.Deleted, log: "GDGG"},
		"already deleting":               {get: "ddn", remove: ".", await: ".", want: gone.Deleted, log: "GGG"},
		"its deletion stops":             {get: "d.", remove: ".", log: "GG", err: "has stopped"},
		"ours stops":                     {get: "..d.", remove: ".", log: "GDGGG", err: "has stopped"},
		"a fault in the operation":       {get: ".n", remove: ".", await: "uu.", want: gone.Deleted, log: "GDAAAG"},
		"the operation fails":            {get: ".", remove: ".", await: "c", log: "GDAG", err: "operation failed"},
		"it fails, but the thing went":   {get: ".n", remove: ".", await: "c", want: gone.Deleted, log: "GDAG"},
		"no record, and it lives":        {get: ".", remove: ".", await: "n", log: "GDAG", err: "still exists"},
		"no record, and it is deleting":  {get: ".dn", remove: ".", await: "n", want: gone.Deleted, log: "GDAGG"},
		"three misses in a row":          {get: "nn.nn.n", remove: ".", calls: target.Calls{Misses: 3}, want: gone.Deleted, log: "GGGDGGGGGG"},
		"too young to show":              {get: "nn.n", remove: "nn.", young: true, want: gone.Deleted},
		"too young, and never there":     {get: "n", remove: "n", young: true, want: gone.AlreadyGone},
		"too young, NoWait":              {get: "n", remove: "n", young: true, opts: noWait, want: gone.Pending, log: "GDG"},
		"NoWait":                         {get: ".", remove: ".", await: ".", opts: noWait, want: gone.Pending, log: "GDG"},
		"NoWait, with misses":            {get: "n", remove: ".", calls: target.Calls{Misses: 2}, opts: noWait, want: gone.AlreadyGone, log: "GG"},
		"NoWait, with a fault":           {get: "u", remove: ".", opts: noWait, log: "G", err: "busy"},
		"SendOnly, with a fault":         {get: "u.", remove: ".", await: ".", opts: gone.Options{SendOnly: true}, want: gone.Pending, log: "GGDG"},
		"DryRun":                         {get: ".", remove: ".", opts: gone.Options{DryRun: true}, want: gone.WouldDelete, log: "G"},
		"it never goes":                  {get: ".", remove: ".", want: gone.Pending, err: "still terminating"},
		"no Delete":                      {get: ".", err: "Calls.Delete is nil"},
	} {
		synctest.Test(t, func(t *testing.T) {
			var log string
			began, calls := time.Now(), tc.calls
			calls.Get, calls.Delete, calls.Await = script("G", tc.get, &log), script("D", tc.remove, &log), script("A", tc.await, &log)
			if tc.young {
				calls.VisibleBy = began.Add(time.Minute)
			}
			ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
			defer cancel()
			res, err := gone.Delete(ctx, target.Remote("things/t", calls), tc.opts)

			assert.Equal(t, tc.want, res.Outcome, "%s: %v", name, res)
			assert.Contains(t, fmt.Sprint(err), map[bool]string{true: "<nil>", false: tc.err}[tc.err == ""], name)
			assert.False(t, notfound.Is(err) || status.Code(err) == codes.NotFound, name)
			if tc.log != "" {
				assert.Equal(t, tc.log, log, name)
			}
			assert.Equal(t, tc.err == "still terminating", errors.Is(err, context.DeadlineExceeded), name)
			assert.True(t, !tc.opts.NoWait || time.Since(began) == 0, "%s slept", name)
			assert.True(t, !tc.young || !res.Done() || time.Since(began) >= time.Minute, "%s believed an early miss", name)
		})
	}
}

func TestRemotePollsWithinItsBounds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var times []time.Time
		_, err := gone.Delete(t.Context(), target.Remote("t", target.Calls{
			MinPoll: 2 * time.Second, MaxPoll: 20 * time.Second,
			Delete: func(context.Context) error { return nil },
			Get: func(context.Context) error {
				times = append(times, time.Now())
				return map[bool]error{true: notfound.Err}[len(times) == 30]
			},
		}), gone.Options{})
		require.NoError(t, err)
		pauses := map[time.Duration]bool{}
		for i := 2; i < len(times); i++ {
			pause := times[i].Sub(times[i-1])
			assert.True(t, pause >= 2*time.Second && pause <= 20*time.Second && (i < 20 || pause >= 10*time.Second), pause)
			pauses[pause] = true
		}
		assert.Greater(t, len(pauses), 20, "the pauses have jitter")
	})
}

func TestRemoteDefaultPace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
		defer cancel()
		var log string
		_, err := gone.Delete(ctx, target.Remote("t", target.Calls{Get: script("G", ".", &log), Delete: script("D", ".", &log)}), gone.Options{})
		require.ErrorIs(t, err, context.DeadlineExceeded)
		assert.InDelta(t, 78, len(log), 8, "from 0.1 s up to 10 s")
	})
}

func TestSlowRemoteCallsAreNotCutShort(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log string
		slow := func(f func(context.Context) error) func(context.Context) error {
			return func(ctx context.Context) error {
				time.Sleep(10 * time.Minute)
				return errors.Join(ctx.Err(), f(ctx))
			}
		}
		calls := target.Calls{Get: script("G", ".n", &log), Delete: slow(script("D", ".", &log)), Await: slow(script("A", "uuu.", &log))}
		_, err := gone.Delete(t.Context(), target.Remote("t", calls), gone.Options{})
		require.NoError(t, err)
		assert.Equal(t, "GDAAAAG", log)

		ctx, cancel := context.WithTimeout(t.Context(), 15*time.Minute)
		defer cancel()
		calls.Get = script("G", ".", &log)
		res, err := gone.Delete(ctx, target.Remote("t", calls), gone.Options{})
		require.ErrorIs(t, err, context.DeadlineExceeded)
		assert.Equal(t, gone.Pending, res.Outcome)
	})
}
