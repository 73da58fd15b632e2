package notfound

import "google.golang.org/grpc/codes"

// rpc judges a gRPC or Connect code. A missing route is Unimplemented in both,
// so NotFound is the service's own word.
func rpc(code codes.Code) Finding {
	f := Finding{Code: code.String()}
	if code == codes.NotFound {
		return f.with(Absent, "the service answered NOT_FOUND")
	}
	return f.with(Other, notAbsence)
}
