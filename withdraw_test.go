package gone_test

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gone/gone"
	"github.com/gone/gone/ownership"
	"github.com/gone/gone/target"
)

var errQuotesSecret = apierrors.NewInvalid(schema.GroupKind{Kind: "Secret"}, "s", field.ErrorList{field.Invalid(field.NewPath("data"), "hunter2", "bad")})

// sharedSecret returns a target that "us" and "them" both apply. Its patches are
// recorded, and answered with refusal.
func sharedSecret(refusal error, patches *[]string) target.Target {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "s", UID: "1", ResourceVersion: "7"}}
	for _, manager := range []string{"us", "them", "us"} {
		secret.ManagedFields = append(secret.ManagedFields, metav1.ManagedFieldsEntry{Manager: manager, Operation: metav1.ManagedFieldsOperationApply})
	}
	f := target.ObjectFuncs{
		Get:    func(context.Context) (metav1.Object, error) { return secret, nil },
		Delete: func(context.Context, metav1.DeleteOptions) error { return errors.New("it must not be deleted") },
	}
	if patches != nil {
		f.Patch = func(_ context.Context, _ types.PatchType, data []byte, _ metav1.PatchOptions) error {
			*patches = append(*patches, string(data))
			return refusal
		}
	}
	return target.Funcs("s", "", f)
}

func TestWithdrawal(t *testing.T) {
	opts := gone.Options{NoWait: true, Claim: &ownership.Claim{Managers: []string{"us"}}}
	for want, tc := range map[string]struct {
		refusal error
		outcome gone.Outcome
		patches int
	}{
		"we withdrew":           {nil, gone.Kept, 1},
		"the patch invalid":     {errQuotesSecret, gone.Kept, 2},
		"restore the webhook w": {apierrors.NewInternalError(errors.New(`failed calling webhook "w": no`)), gone.Kept, 1},
		"busy":                  {apierrors.NewServiceUnavailable("busy"), gone.Failed, 1},
		"30 conflicts":          {apierrors.NewConflict(corev1.Resource("secrets"), "s", errors.New("changed")), gone.Failed, 30},
	} {
		var patches []string
		res, _ := gone.Delete(t.Context(), sharedSecret(tc.refusal, &patches), opts)
		assert.Equal(t, tc.outcome, res.Outcome, want)
		assert.Contains(t, res.Reason, want)
		assert.NotContains(t, res.Reason, "hunter2")
		require.Len(t, patches, tc.patches, want)
		assert.JSONEq(t, `[
			{"op": "remove", "path": "/metadata/managedFields/2"}, {"op": "remove", "path": "/metadata/managedFields/0"},
			{"op": "test", "path": "/metadata/uid", "value": "1"}, {"op": "replace", "path": "/metadata/resourceVersion", "value": "7"}]`, patches[0])
	}
	res, err := gone.Delete(t.Context(), sharedSecret(nil, nil), opts)
	require.NoError(t, err)
	assert.Contains(t, res.Reason, "still listed")
}

func TestARefusedReleaseQuotesNoValue(t *testing.T) {
	var patches []string
	_, err := gone.Release(t.Context(), sharedSecret(errQuotesSecret, &patches), "us")
	require.ErrorContains(t, err, "cannot do without (data)")
	assert.NotContains(t, err.Error(), "hunter2")
	assert.JSONEq(t, `{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s", "uid": "1"}}`, patches[0])
}
