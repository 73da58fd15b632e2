package gonetest

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const serverErrorText = `injected fault: service "backend" not found`

type transport struct {
	injector *Injector
	next     http.RoundTripper
}

func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	r := Request{Method: req.Method, Path: req.URL.Path}
	if watch, _ := strconv.ParseBool(req.URL.Query().Get("watch")); watch {
		r.Method = "WATCH"
	}
	fault := t.injector.decide(r)
	switch fault {
	case NoFault:
		return t.next.RoundTrip(req)
	case Buffered:
		return buffer(t.next.RoundTrip(req))
	case LostReply:
		if resp, err := t.next.RoundTrip(req); err == nil {
			_ = resp.Body.Close()
		}
	default:
		if req.Body != nil {
			_ = req.Body.Close()
		}
	}

	switch fault {
	case ProxyNotFound:
		return respond(req, http.StatusNotFound, "text/html", []byte("<html><body><h1>404 Not Found</h1></body></html>")), nil
	case Throttled:
		return fail(req, http.StatusTooManyRequests, metav1.StatusReasonTooManyRequests, "injected fault"), nil
	case Forbidden:
		return fail(req, http.StatusForbidden, metav1.StatusReasonForbidden, "injected fault: forbidden"), nil
	case Silent:
		if r.Method != "WATCH" {
			<-req.Context().Done()
			return nil, req.Context().Err()
		}
		resp := respond(req, http.StatusOK, "application/json", nil)
		body, writer := io.Pipe()
		context.AfterFunc(req.Context(), func() { writer.CloseWithError(req.Context().Err()) })
		resp.Body, resp.ContentLength = body, -1
		return resp, nil
	default:
		return fail(req, http.StatusInternalServerError, metav1.StatusReasonInternalError, serverErrorText), nil
	}
}

func buffer(resp *http.Response, err error) (*http.Response, error) {
	if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(resp.Body)
	_ = resp.Body.Close()
	if err != nil {
		return nil, err
	}
	resp.Body = io.NopCloser(bytes.NewReader(body))
	return resp, nil
}

func fail(req *http.Request, code int32, reason metav1.StatusReason, message string) *http.Response {
	body, _ := json.Marshal(metav1.Status{ // a Status always encodes
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"},
		Status:   metav1.StatusFailure, Code: code, Reason: reason, Message: message,
	})
	return respond(req, int(code), "application/json", body)
}

func respond(req *http.Request, code int, contentType string, body []byte) *http.Response {
	return &http.Response{
		StatusCode: code, Status: strconv.Itoa(code) + " " + http.StatusText(code),
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Header: http.Header{"Content-Type": {contentType}},
		Body:   io.NopCloser(bytes.NewReader(body)), ContentLength: int64(len(body)), Request: req,
	}
}
