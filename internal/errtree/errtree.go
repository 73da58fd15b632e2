// Package errtree takes single steps through a tree of errors.
package errtree

import "reflect"

// Below returns what err wraps: one error, or the members of a container.
// Containers are tried first, because go-multierror also has an Unwrap() error
// that hides its members.
func Below(err error) (next error, members []error, joined bool) {
	switch e := err.(type) {
	case interface{ WrappedErrors() []error }:
		return nil, e.WrappedErrors(), true
	case interface{ Errors() []error }:
		return nil, e.Errors(), true
	case interface{ Unwrap() []error }:
		return nil, e.Unwrap(), true
	case interface{ Unwrap() error }:
		return e.Unwrap(), nil, false
	}
	return nil, nil, false
}

// IsNil reports whether v is nil or holds a nil pointer.
func IsNil(v any) bool {
	r := reflect.ValueOf(v)
	return !r.IsValid() || r.Kind() == reflect.Pointer && r.IsNil()
}

// Same is == for errors that may not be comparable.
func Same(a, b error) bool {
	return reflect.TypeOf(a) == reflect.TypeOf(b) && reflect.ValueOf(a).Comparable() && a == b
}
