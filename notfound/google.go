package notfound

import (
	"errors"
	"net/http"
	"strings"

	"google.golang.org/grpc/status"
)

// gaxError is apierror.APIError, from github.com/googleapis/gax-go.
type gaxError interface {
	error
	HTTPCode() int
	GRPCStatus() *status.Status
}

// gax ignores the gRPC code of an HTTP answer, because gax makes NotFound out
// of every 404, a proxy's too.
func (w *walk) gax(err gaxError) Finding {
	code := err.HTTPCode()
	if code <= 0 {
		return rpc(err.GRPCStatus().Code())
	}
	for inner := errors.Unwrap(err); inner != nil && w.step(); inner = errors.Unwrap(inner) {
		if v, sdk := sdkOf(inner); sdk == googleSDK {
			return w.google(code, stringField(v, "Message"))
		}
	}
	return w.google(code, "")
}

// google judges a googleapi.Error. Only the API's own envelope has a message.
func (w *walk) google(code int, message string) Finding {
	f := Finding{Status: code}
	switch {
	case code != http.StatusNotFound:
		return f.with(Other, notAbsence)
	case message == "":
		return f.with(Unsure, "the 404 lacks Google's error envelope, so a proxy or front end sent it; check the endpoint")
	case strings.HasPrefix(message, "Method not found"):
		return f.with(Unsure, "the method is missing, not the resource; check the API version")
	case w.Doubt404:
		return f.with(Unsure, hidden)
	}
	return f.with(Absent, "the Google API says that the resource does not exist")
}
