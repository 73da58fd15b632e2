// Package errtree takes single steps through a tree of errors.
package errtree

import "reflect"

// Below returns what err wraps: the members of a container, or one error.
// Containers are tried first, because go-multierror also has an Unwrap() error
// that hides its members.
func Below(err error) (members []error, joined bool, next error) {
	switch e := err.(type) {
	case interface{ WrappedErrors() []error }:
		return e.WrappedErrors(), true, nil
	case interface{ Errors() []error }:
		return e.Errors(), true, nil
	case interface{ Unwrap() []error }:
		return e.Unwrap(), true, nil
	case interface{ Unwrap() error }:
		return nil, false, e.Unwrap()
	}
	return nil, false, nil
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
