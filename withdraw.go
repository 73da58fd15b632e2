package gone

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/gone/gone/internal/managers"
	"github.com/gone/gone/internal/retry"
	"github.com/gone/gone/internal/thing"
	"github.com/gone/gone/ownership"
)

// A withdrawal removes our managedFields entries and our stamp from a shared
// object, and touches no content.
type withdrawal struct {
	patch  []byte
	reason string
}

// newWithdrawal returns nil if obj has nothing of ours to remove.
func newWithdrawal(obj metav1.Object, claim *ownership.Claim, reason string) *withdrawal {
	type operation struct {
		Op    string `json:"op"`
		Path  string `json:"path"`
		Value string `json:"value,omitempty"`
	}
	var patch []operation
	for i, entry := range slices.Backward(obj.GetManagedFields()) {
		if managers.Ours(&entry, claim.Managers, claim.Stamp) {
			patch = append(patch, operation{Op: "remove", Path: "/metadata/managedFields/" + strconv.Itoa(i)})
		}
	}
	key := managers.StampKey(claim.Stamp)
	if _, stamped := obj.GetAnnotations()[key]; stamped && claim.Stamp != "" {
		patch = append(patch, operation{Op: "remove", Path: "/metadata/annotations/" + strings.ReplaceAll(key, "/", "~1")})
	}
	if len(patch) == 0 {
		return nil
	}
	if uid := obj.GetUID(); uid != "" {
		patch = append(patch, operation{Op: "test", Path: "/metadata/uid", Value: string(uid)})
	}
	if version := obj.GetResourceVersion(); version != "" {
		// Writing the old version back makes the server check it.
		patch = append(patch, operation{Op: "replace", Path: "/metadata/resourceVersion", Value: version})
	}
	body, _ := json.Marshal(patch) // strings always encode
	return &withdrawal{patch: body, reason: reason}
}

// withdraw settles a shared object as Kept. It returns an error only if the
// object may have changed since it was checked.
func (r *run) withdraw(ctx context.Context, t *task) (conflict error) {
	w := t.withdrawal
	err := r.session.Do(ctx, retry.Policy{}, func(ctx context.Context) error {
		return t.Client.Patch(ctx, t.Name, types.JSONPatchType, w.patch, metav1.PatchOptions{})
	})
	if err == nil {
		r.settle(t, Kept, w.reason+"; we withdrew from it, so that its last owner can delete it")
		return nil
	}
	absent := t.ProvesAbsence(err)
	err = t.Explain("withdraw from it", err)
	if apierrors.IsInvalid(err) {
		// That is how a JSON patch fails on a changed object. The message can
		// quote the object, which may be a Secret.
		err = errPatchInvalid
		if changed := t.refusedAt != t.version; changed {
			t.refusedAt = t.version
			return err
		}
	}
	switch {
	case retry.Denied(err), retry.UnreachableWebhook(err) != "", apierrors.IsForbidden(err), errors.Is(err, errPatchInvalid), errors.Is(err, thing.ErrUnsupported):
		r.settle(t, Kept, w.reason+"; we are still listed as an owner, so the other owner may keep it too ("+err.Error()+")")
	case absent, apierrors.IsConflict(err):
		return err
	default:
		r.fail(t, err)
	}
	return nil
}

var errPatchInvalid = errors.New("cannot withdraw from it: the server finds the patch invalid")
