// Package gonetest helps you test your own delete code, whether or not it uses
// this library.
//
// An [Injector] adds faults and races to an HTTP or gRPC client. [TestDelete]
// runs the standard scenarios against a delete function.
//
// Both need a real server behind them, such as envtest's. Fake clientsets have
// no transport, and ignore preconditions and finalizers.
package gonetest

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// A Fault is something that goes wrong with one request.
type Fault int

const (
	// NoFault lets the request through.
	NoFault Fault = iota
	// ProxyNotFound answers with an HTML 404 page. In gRPC that is Unimplemented.
	ProxyNotFound
	// ServerError answers 500, or Unavailable. Its text ends in "not found", as
	// when a webhook's Service is missing.
	ServerError
	// Throttled answers 429, or ResourceExhausted.
	Throttled
	// Forbidden answers 403, or PermissionDenied.
	Forbidden
	// LostReply lets the server act, and then answers as ServerError does.
	LostReply
	// Silent never answers. A watch opens, and never delivers an event.
	Silent
	// Buffered reads the whole response before it returns it, as a logging
	// transport does. It does not affect gRPC.
	Buffered
)

// A Request is what a [Rule] can see of an HTTP request or a gRPC call.
type Request struct {
	// Method is the HTTP method, "WATCH" for a Kubernetes watch, or the last
	// part of a gRPC method's name.
	Method string
	// Path is the URL's path, or the gRPC method's full name.
	Path string
}

// A Rule picks requests, and says what happens to them.
type Rule struct {
	// Method, if set, must equal the request's. Path, if set, must be a part of
	// the request's.
	Method, Path string
	// Skip is how many matching requests go through first. Times is how many
	// the rule then applies to; 0 means all.
	Skip, Times int
	// Before, if set, is called just before the request goes on. Use it to stage
	// a race, through a client that has no Injector.
	Before func()
	Fault  Fault
}

// An Injector applies rules to requests, and records them. The first rule with a
// fault decides. The zero value has no rules. It is safe for concurrent use.
type Injector struct {
	mu       sync.Mutex
	rules    []Rule
	matched  []int
	requests []Request
}

// Inject returns an Injector with the given rules.
func Inject(rules ...Rule) *Injector {
	in := &Injector{}
	in.Reset(rules...)
	return in
}

// Reset replaces the rules, and forgets the requests so far.
func (in *Injector) Reset(rules ...Rule) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.rules, in.matched, in.requests = slices.Clone(rules), make([]int, len(rules)), nil
}

// Requests returns the requests so far, in order.
func (in *Injector) Requests() []Request {
	in.mu.Lock()
	defer in.mu.Unlock()
	return slices.Clone(in.requests)
}

func (in *Injector) decide(r Request) (fault Fault) {
	var callbacks []func()
	in.mu.Lock()
	in.requests = append(in.requests, r)
	for i, rule := range in.rules {
		if rule.Method != "" && rule.Method != r.Method || !strings.Contains(r.Path, rule.Path) {
			continue
		}
		in.matched[i]++
		if n := in.matched[i] - rule.Skip; n < 1 || rule.Times > 0 && n > rule.Times {
			continue
		}
		if rule.Before != nil {
			callbacks = append(callbacks, rule.Before)
		}
		if fault == NoFault {
			fault = rule.Fault
		}
	}
	in.mu.Unlock()
	for _, before := range callbacks {
		before()
	}
	return fault
}

// Transport wraps an HTTP transport. Pass it to rest.Config.Wrap. As in an
// http.Client, nil means http.DefaultTransport.
func (in *Injector) Transport(next http.RoundTripper) http.RoundTripper {
	return &transport{in, cmp.Or(next, http.DefaultTransport)}
}

// Unary is a gRPC client interceptor. Pass it to grpc.WithUnaryInterceptor.
func (in *Injector) Unary(ctx context.Context, method string, req, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, opts ...grpc.CallOption) error {
	switch in.decide(Request{Method: method[strings.LastIndex(method, "/")+1:], Path: method}) {
	case ProxyNotFound:
		return status.Error(codes.Unimplemented, "unexpected HTTP status code received from server: 404 (Not Found)")
	case LostReply:
		_ = invoke(ctx, method, req, reply, conn, opts...) // whatever it said is lost
		fallthrough
	case ServerError:
		return status.Error(codes.Unavailable, serverErrorText)
	case Throttled:
		return status.Error(codes.ResourceExhausted, "injected fault")
	case Forbidden:
		return status.Error(codes.PermissionDenied, "injected fault")
	case Silent:
		<-ctx.Done()
		return status.FromContextError(ctx.Err()).Err()
	default:
		return invoke(ctx, method, req, reply, conn, opts...)
	}
}
