package target

import (
	"context"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
	"time"
)

// longestDial is how long requests wait for the first one's connection.
const longestDial = time.Second

// A dialOnce lets a Cluster's first request connect alone. Until a connection
// has shown that it speaks HTTP/2, each concurrent request would make its own
// TLS handshake, and all but one would be thrown away.
type dialOnce struct {
	next      http.RoundTripper
	begun     atomic.Bool
	connected context.Context
	signal    context.CancelFunc
}

func newDialOnce(next http.RoundTripper) http.RoundTripper {
	d := &dialOnce{next: next}
	d.connected, d.signal = context.WithCancel(context.Background())
	return d
}

func (d *dialOnce) RoundTrip(req *http.Request) (*http.Response, error) {
	switch {
	case d.connected.Err() != nil:
	case d.begun.CompareAndSwap(false, true):
		defer d.signal()
		defer time.AfterFunc(longestDial, d.signal).Stop()
		req = req.WithContext(httptrace.WithClientTrace(req.Context(), &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { d.signal() }}))
	default:
		select {
		case <-d.connected.Done():
		case <-req.Context().Done():
		}
	}
	return d.next.RoundTrip(req)
}
