// Package integration tests the library against a real control plane and real
// SDK clients, all on loopback. Run it with "make test".
package integration
