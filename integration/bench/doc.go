// Package bench measures the library beside its peers, on one control plane.
// Run it with "make bench".
package bench
