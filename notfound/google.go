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

// gax judges an APIError that wraps nothing. One that does is only a wrapper:
// gax finds its code with errors.As, and makes NotFound out of every HTTP 404.
func (w *walk) gax(err gaxError) bool {
	switch code := err.HTTPCode(); {
	case errors.Unwrap(err) != nil:
		return false
	case code > 0:
		w.found = w.google(code, "")
	default:
		w.found = rpc(err.GRPCStatus().Code())
	}
	return true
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
