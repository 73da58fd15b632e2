package notfound

import (
	"errors"
	"net/http"
	"strings"
)

// The layers of an AWS SDK v2 error, outermost first.
type (
	awsOperation interface {
		Service() string
		Operation() string
	}
	awsResponse interface {
		HTTPStatusCode() int
		ServiceRequestID() string
	}
	awsAPIError interface {
		ErrorCode() string
		ErrorMessage() string
	}
)

// awsV1Error is awserr.RequestFailure, which would otherwise pass for plain HTTP.
type awsV1Error interface {
	StatusCode() int
	Code() string
	RequestID() string
}

// aws never infers absence from the look of a code: many, such as KmsNotFound,
// name a dependency of a resource that is alive.
func (w *walk) aws(err error) Finding {
	var (
		f          Finding
		operations int
		response   awsResponse
	)
	for ; err != nil && f.Code == ""; err = errors.Unwrap(err) {
		if !w.step() {
			return Finding{Reason: endless}
		}
		if _, ok := err.(awsOperation); ok {
			operations++
		}
		if r, ok := err.(awsResponse); ok && response == nil {
			response, f.Status = r, r.HTTPStatusCode()
		}
		if api, ok := err.(awsAPIError); ok {
			f.Code = api.ErrorCode()
		}
	}

	switch {
	case operations > 1, operations == 1 && response == nil:
		return f.with(Other, "the call itself got no answer")
	case response != nil:
		return w.awsAnswer(f.Status, f.Code, response.ServiceRequestID())
	case soundsAbsent(f.Code):
		return f.with(Unsure, "the error carries no HTTP response; classify the whole error that the SDK returned")
	}
	return f.with(Other, notAbsence)
}

func (w *walk) awsAnswer(status int, code, requestID string) Finding {
	f := Finding{Status: status, Code: code}
	switch {
	case status != http.StatusBadRequest && status != http.StatusNotFound:
		return f.with(Other, notAbsence)
	case requestID == "" && madeUpByAWSClient(f):
		return f.with(Unsure, "the 404 has no request ID, so no AWS service sent it; check the endpoint and any proxy")
	case w.lists(code):
		return f.with(Absent, "the AWS service answered with a code that the caller listed")
	case status == http.StatusNotFound || soundsAbsent(code):
		return f.with(Unsure, listHint(code))
	}
	return f.with(Other, notAbsence)
}

// madeUpByAWSClient reports whether the SDK could have derived the code from
// the status alone.
func madeUpByAWSClient(f Finding) bool {
	return f.Code == "NotFound" || f.Status == http.StatusNotFound && (f.Code == "" || f.Code == "UnknownError")
}

func soundsAbsent(code string) bool {
	return strings.Contains(code, "NotFound") || strings.Contains(code, "NoSuch") ||
		strings.Contains(code, "NotExist") || strings.Contains(code, "NonExistent")
}
