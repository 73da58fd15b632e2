// Package adopt holds the code of the adoption guide: for each kind of host, a
// usual hand-written delete, and the same with gone.
package adopt
