package retry

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/gone/gone/internal/errs"
)

// A Backoff yields jittered pauses that grow from Min to Max, and never leave
// those bounds.
type Backoff struct {
	Min, Max time.Duration
	base     time.Duration
}

// Next returns the next pause.
func (b *Backoff) Next() time.Duration {
	b.base = max(b.Min, min(b.base+b.base/2, b.Max-b.Max/5))
	return min(b.base+rand.N(b.base/4+1), b.Max)
}

// Sleep pauses for d, or returns why ctx ended.
func Sleep(ctx context.Context, d time.Duration) error {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-ctx.Done():
		return errs.Ended(ctx)
	case <-timer.C:
		return nil
	}
}
