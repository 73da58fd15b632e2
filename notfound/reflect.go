package notfound

import (
	"net/http"
	"reflect"
	"strings"

	"google.golang.org/grpc/codes"
)

// Some SDKs' errors have no method that an interface could name without
// importing the SDK. They are recognised here, by package path and type name.
// A field that an SDK has renamed reads as zero, which never gives Absent.

type sdk int

const (
	noSDK sdk = iota
	connectSDK
	googleSDK
	azureSDK
	githubSDK
	registrySDK
)

// reflected judges err if it is one of those errors.
func (w *walk) reflected(err error) bool {
	switch v, sdk := sdkOf(err); sdk {
	case connectSDK:
		w.found = rpc(connectCode(err))
	case googleSDK:
		w.found = w.google(intField(v, "Code"), stringField(v, "Message"))
	case azureSDK:
		w.found = w.azure(intField(v, "StatusCode"), stringField(v, "ErrorCode"))
	case githubSDK:
		response, _ := reflect.TypeAssert[*http.Response](v.FieldByName("Response"))
		w.found = w.github(response, stringField(v, "Message"))
	case registrySDK:
		diagnostics := v.FieldByName("Errors")
		found := make([]string, diagnostics.Len())
		for i := range found {
			found[i] = stringField(diagnostics.Index(i), "Code")
		}
		w.found = w.registry(intField(v, "StatusCode"), found)
	default:
		return false
	}
	return true
}

// sdkOf returns the struct that err points to, and whose it is.
func sdkOf(err error) (reflect.Value, sdk) {
	v := reflect.Indirect(reflect.ValueOf(err))
	if v.Kind() != reflect.Struct {
		return v, noSDK
	}
	switch t := v.Type(); t.Name() {
	case "Error":
		switch t.PkgPath() {
		case "connectrpc.com/connect", "connectrpc.com/connect/v2":
			return v, connectSDK
		case "google.golang.org/api/googleapi":
			return v, googleSDK
		case "github.com/google/go-containerregistry/pkg/v1/remote/transport":
			return v, registrySDK
		}
	case "ResponseError":
		if t.PkgPath() == "github.com/Azure/azure-sdk-for-go/sdk/azcore/internal/exported" {
			return v, azureSDK
		}
	case "ErrorResponse":
		if strings.HasPrefix(t.PkgPath(), "github.com/google/go-github/") {
			return v, githubSDK
		}
	}
	return v, noSDK
}

// connectCode calls the error's Code method. The name must stay a constant, or
// the linker keeps every method of every type in the user's program.
func connectCode(err error) codes.Code {
	return codes.Code(reflect.ValueOf(err).MethodByName("Code").Call(nil)[0].Uint())
}

// isPlainText reports whether err was made by errors.New, from the standard
// library or github.com/pkg/errors, so that reading its text costs nothing.
func isPlainText(err error) bool {
	t := reflect.TypeOf(err)
	return t == reflect.TypeOf(Err) ||
		t.Kind() == reflect.Pointer && t.Elem().PkgPath() == "github.com/pkg/errors"
}

func intField(v reflect.Value, name string) int {
	if f := v.FieldByName(name); f.CanInt() {
		return int(f.Int())
	}
	return 0
}

func stringField(v reflect.Value, name string) string {
	if f := v.FieldByName(name); f.Kind() == reflect.String {
		return f.String()
	}
	return ""
}
