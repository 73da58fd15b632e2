package target

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// A cache holds what discovery has found, and lets concurrent callers share
// one load. The zero value is ready to use.
type cache[K comparable, V any] struct {
	mu      sync.Mutex
	entries map[K]*entry[V]
}

type entry[V any] struct {
	good atomic.Pointer[V] // the last value that loaded

	turn  chan struct{} // held while loading; guards the rest
	began time.Time
	value V
	err   error
}

func (c *cache[K, V]) entry(key K) *entry[V] {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.entries[key]
	if e == nil {
		if c.entries == nil {
			c.entries = map[K]*entry[V]{}
		}
		e = &entry[V]{turn: make(chan struct{}, 1)}
		c.entries[key] = e
	}
	return e
}

// last returns the last value that loaded, or nil.
func (c *cache[K, V]) last(key K) *V { return c.entry(key).good.Load() }

// get returns the cached value, or loads it. With fresh set, only a load that
// began after this call will do: an earlier one could not be used as proof.
func (c *cache[K, V]) get(ctx context.Context, key K, fresh bool, load func() (V, error)) (value V, err error) {
	e := c.entry(key)
	if good := e.good.Load(); good != nil && !fresh {
		return *good, nil
	}
	called := time.Now()
	select {
	case e.turn <- struct{}{}:
		defer func() { <-e.turn }()
	case <-ctx.Done():
		return value, ctx.Err()
	}
	if good := e.good.Load(); good != nil && !fresh {
		return *good, nil
	}
	if e.began.After(called) {
		return e.value, e.err
	}

	began := time.Now()
	value, err = load()
	if err == nil {
		e.good.Store(&value)
	}
	if ctx.Err() == nil { // one caller's cancellation is not another's answer
		e.began, e.value, e.err = began, value, err
	}
	return value, err
}
