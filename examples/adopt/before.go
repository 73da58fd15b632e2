package adopt

import (
	"context"
	"fmt"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	sdkdiag "github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/retry"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// SDKv2Before fails on an object that is already gone, and takes any 404 in its wait for success.
func SDKv2Before(ctx context.Context, d *schema.ResourceData, configMaps corev1client.ConfigMapInterface) sdkdiag.Diagnostics {
	if err := configMaps.Delete(ctx, d.Id(), metav1.DeleteOptions{}); err != nil {
		return sdkdiag.FromErr(err)
	}
	return sdkdiag.FromErr(retry.RetryContext(ctx, time.Minute, func() *retry.RetryError {
		if _, err := configMaps.Get(ctx, d.Id(), metav1.GetOptions{}); apierrors.IsNotFound(err) {
			return nil
		}
		return retry.RetryableError(fmt.Errorf("%s still exists", d.Id()))
	}))
}

// FrameworkBefore takes any 404 for success, and does not wait.
func FrameworkBefore(ctx context.Context, objects dynamic.ResourceInterface, name string, diags *diag.Diagnostics) {
	if err := objects.Delete(ctx, name, metav1.DeleteOptions{}); err != nil && !apierrors.IsNotFound(err) {
		diags.AddError("Cannot delete "+name, err.Error())
	}
}

// PulumiBefore deletes an object that a renamed resource now owns.
func PulumiBefore(ctx context.Context, objects dynamic.ResourceInterface, name string) error {
	err := objects.Delete(ctx, name, metav1.DeleteOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// ControllerBefore deletes whatever has the child's name, and lets its owner go first.
func ControllerBefore(ctx context.Context, c client.Client, child *corev1.ConfigMap) (done bool, _ error) {
	err := client.IgnoreNotFound(c.Delete(ctx, child))
	return err == nil, err
}
