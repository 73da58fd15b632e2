package gonetest_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/gone/gone/gonetest"
)

type rule = gonetest.Rule

func TestFaults(t *testing.T) {
	var reached atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Add(1) }))
	defer server.Close()
	for fault, want := range map[gonetest.Fault]struct {
		status  int
		code    codes.Code
		reaches bool
	}{
		gonetest.NoFault:       {200, codes.OK, true},
		gonetest.Buffered:      {200, codes.OK, true},
		gonetest.ProxyNotFound: {404, codes.Unimplemented, false},
		gonetest.ServerError:   {500, codes.Unavailable, false},
		gonetest.LostReply:     {500, codes.Unavailable, true},
		gonetest.Throttled:     {429, codes.ResourceExhausted, false},
		gonetest.Forbidden:     {403, codes.PermissionDenied, false},
	} {
		reached.Store(0)
		in := gonetest.Inject(rule{Fault: fault})
		resp, err := (&http.Client{Transport: in.Transport(nil)}).Post(server.URL+"/a", "", http.NoBody)
		require.NoError(t, err)
		require.NoError(t, resp.Body.Close())
		err = in.Unary(t.Context(), "/pkg.Service/Get", nil, nil, nil, func(context.Context, string, any, any, *grpc.ClientConn, ...grpc.CallOption) error {
			reached.Add(1)
			return nil
		})
		assert.Equal(t, []any{want.status, want.code, want.reaches}, []any{resp.StatusCode, status.Code(err), reached.Load() == 2}, fault)
		assert.Equal(t, []gonetest.Request{{Method: "POST", Path: "/a"}, {Method: "Get", Path: "/pkg.Service/Get"}}, in.Requests())
	}
}

func TestSilentEndsWithTheContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	in := gonetest.Inject(rule{Fault: gonetest.Silent})
	watch, err := in.Transport(nil).RoundTrip(httptest.NewRequestWithContext(ctx, "GET", "/pods?watch=true", nil))
	require.NoError(t, err)
	defer watch.Body.Close()
	cancel()
	_, err = io.ReadAll(watch.Body)
	require.ErrorIs(t, err, context.Canceled)
	_, err = in.Transport(nil).RoundTrip(httptest.NewRequestWithContext(ctx, "GET", "/pods", nil))
	require.ErrorIs(t, err, context.Canceled)
	assert.Equal(t, codes.Canceled, status.Code(in.Unary(ctx, "/s/Get", nil, nil, nil, nil)))
}

func TestRulesPickRequests(t *testing.T) {
	var events []string
	in := gonetest.Inject(
		rule{Method: "Get", Path: "books", Skip: 1, Times: 2, Fault: gonetest.Forbidden},
		rule{Skip: 3, Fault: gonetest.Throttled, Before: func() { events = append(events, "before") }},
	)
	for _, method := range []string{"/books/Get", "/shelves/Get", "/books/Get", "/books/Get", "/books/Get", "/books/List"} {
		err := in.Unary(t.Context(), method, nil, nil, nil, func(context.Context, string, any, any, *grpc.ClientConn, ...grpc.CallOption) error { return nil })
		events = append(events, status.Code(err).String())
	}
	assert.Equal(t, []string{"OK", "OK", "PermissionDenied", "before", "PermissionDenied", "before", "ResourceExhausted", "before", "ResourceExhausted"}, events)
	require.ErrorContains(t, gonetest.TestDelete(t.Context(), gonetest.Subject{}), "needs a Config")
}

func ExampleInject() {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { fmt.Println("the server acts") }))
	defer server.Close()

	faults := gonetest.Inject(gonetest.Rule{Method: "POST", Times: 1, Fault: gonetest.LostReply})
	client := &http.Client{Transport: faults.Transport(http.DefaultTransport)} // or config.Wrap(faults.Transport)

	resp, err := client.Post(server.URL, "", http.NoBody)
	if err != nil {
		log.Print(err)
		return
	}
	defer resp.Body.Close()
	fmt.Println(resp.Status)
	// Output:
	// the server acts
	// 500 Internal Server Error
}
