package notfound

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const hidden = "the caller says that this API hides things behind 404; confirm by other means, such as a list"

// FromResponse returns nil for a 2xx response, and otherwise an error that this
// package can classify. It is for callers with no SDK.
//
// A 404 or 410 is Absent if it has a JSON or XML body or answers HEAD. With an
// HTML, text or empty body it is Unsure, since that is what proxies send.
//
// The body can still be read afterwards, and the caller must still close it.
// The error's text holds neither the body nor the URL's query. It has the
// methods StatusCode() int and RetryAfter() time.Duration.
func FromResponse(resp *http.Response) error {
	if resp == nil {
		return errors.New("there is no HTTP response")
	}
	if resp.StatusCode/100 == 2 {
		return nil
	}
	err := &responseError{status: resp.StatusCode, retryAfter: resp.Header.Get("Retry-After")}
	if req := resp.Request; req != nil && req.URL != nil {
		err.request = fmt.Sprintf("%s %s%s: ", req.Method, req.URL.Host, req.URL.EscapedPath())
		err.structured = req.Method == http.MethodHead
	}
	err.structured = err.structured || isMissing(err.status) && hasStructuredBody(resp)
	return err
}

func isMissing(status int) bool { return status == http.StatusNotFound || status == http.StatusGone }

// hasStructuredBody reports whether the body is labelled JSON or XML and starts like it.
func hasStructuredBody(resp *http.Response) bool {
	if resp.Body == nil {
		return false
	}
	buffered := bufio.NewReader(resp.Body)
	resp.Body = struct {
		io.Reader
		io.Closer
	}{buffered, resp.Body}
	start, _ := buffered.Peek(512) // a short body is not a fault
	start = bytes.TrimLeft(start, "\ufeff \t\r\n")
	if len(start) == 0 || strings.HasPrefix(http.DetectContentType(start), "text/html") {
		return false
	}
	media, _, _ := mime.ParseMediaType(resp.Header.Get("Content-Type"))
	switch {
	case strings.HasSuffix(media, "json"):
		return start[0] == '{' || start[0] == '[' || start[0] == '"'
	case strings.HasSuffix(media, "xml") && media != "application/xhtml+xml":
		return start[0] == '<'
	}
	return false
}

type responseError struct {
	request    string
	status     int
	structured bool
	retryAfter string
}

func (e *responseError) Error() string {
	return strings.TrimSpace(fmt.Sprintf("%sHTTP %d %s", e.request, e.status, http.StatusText(e.status)))
}

func (e *responseError) StatusCode() int { return e.status }

func (e *responseError) RetryAfter() time.Duration {
	if seconds, err := strconv.ParseUint(e.retryAfter, 10, 31); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if at, err := http.ParseTime(e.retryAfter); err == nil {
		return max(time.Until(at), 0)
	}
	return 0
}

func (w *walk) plainHTTP(status int, structured bool) Finding {
	f := Finding{Status: status}
	switch {
	case !isMissing(status):
		return f.with(Other, notAbsence)
	case w.Doubt404:
		return f.with(Unsure, hidden)
	case structured || w.Trust404:
		return f.with(Absent, "the HTTP API says that the resource does not exist")
	}
	return f.with(Unsure, "the reply has no JSON or XML body, like a proxy's default page; set Classifier.Trust404 if this API reports absence so")
}
