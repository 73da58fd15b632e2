// Package helm uninstalls a Helm v3 release in a way that can always be retried.
//
// Helm's own uninstall removes the release's record even when a wait or a hook
// has failed, so the retry fails with "release: not found" while objects live
// on. Here we delete the objects, Helm runs only the hooks, and the record goes
// last, as the state from which any retry can finish.
//
// The Secret, ConfigMap and memory storage drivers are supported. The SQL
// driver is refused, because it reports a failed lookup as "not found". For
// Helm v4, see package [uninstall].
package helm

import (
	"context"

	"helm.sh/helm/v3/pkg/action"

	"github.com/gone/gone/helm/uninstall"
)

type (
	// Options are [uninstall.Options].
	Options = uninstall.Options
	// Result is [uninstall.Result].
	Result = uninstall.Result
)

// Uninstall removes the release with the given name. It takes these steps:
//
//  1. Read every revision. With no record the outcome is AlreadyGone, which
//     speaks only of the record. A corrupt record is an error.
//  2. Mark the release as uninstalling, and have Helm run the pre-delete hooks.
//  3. Delete the objects of all revisions with gone.DeleteAll, and wait. An
//     object is kept if its annotations do not name this release, or if it has
//     a helm.sh/resource-policy, in the manifest or in the cluster.
//  4. Have Helm run the post-delete hooks.
//  5. Remove the records, or with KeepHistory mark the release as uninstalled.
//
// After an error, call it again. Hooks may then run a second time, unless all
// of their event's are on record as having succeeded. As with Helm, hook
// objects stay unless their delete policy removes them, and so do the CRDs in
// a chart's crds directory.
//
// The error never passes notfound.Is, apierrors.IsNotFound, or errors.Is with
// driver.ErrReleaseNotFound.
func Uninstall(ctx context.Context, cfg *action.Configuration, name string, opts Options) (Result, error) {
	return uninstall.Run(ctx, backend(cfg), name, opts)
}

// Exists reports whether the release is installed, for a provider's Read. A
// release that was uninstalled with its history kept is not; one whose install
// or uninstall failed is. A failed lookup or a corrupt record is an error.
func Exists(ctx context.Context, cfg *action.Configuration, name string) (bool, error) {
	return uninstall.Exists(ctx, backend(cfg), name)
}
