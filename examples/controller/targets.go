package controller

import (
	"context"

	workflows "cloud.google.com/go/workflows/apiv1"
	"cloud.google.com/go/workflows/apiv1/workflowspb"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gone/gone/target"
)

// objectTarget returns the target for an object of which only the type, the
// namespace and the name need be set. reader must not be a cache.
func objectTarget(reader client.Reader, writer client.Writer, obj client.Object) target.Target {
	return target.Funcs(obj.GetName(), obj.GetUID(), target.ObjectFuncs{
		Get: func(ctx context.Context) (metav1.Object, error) {
			live := obj.DeepCopyObject().(client.Object)
			return live, reader.Get(ctx, client.ObjectKeyFromObject(obj), live)
		},
		Delete: func(ctx context.Context, o metav1.DeleteOptions) error {
			// Not DeleteOptions.Raw, which loses the preconditions.
			return writer.Delete(ctx, obj, &client.DeleteOptions{
				Preconditions: o.Preconditions, PropagationPolicy: o.PropagationPolicy, GracePeriodSeconds: o.GracePeriodSeconds,
			})
		},
	})
}

func workflowTarget(cloud *workflows.Client, name string) target.Target {
	var op *workflows.DeleteWorkflowOperation
	return target.Remote(name, target.Calls{
		Get: func(ctx context.Context) error {
			_, err := cloud.GetWorkflow(ctx, &workflowspb.GetWorkflowRequest{Name: name})
			return err
		},
		Delete: func(ctx context.Context) (err error) {
			op, err = cloud.DeleteWorkflow(ctx, &workflowspb.DeleteWorkflowRequest{Name: name})
			return err
		},
		Await: func(ctx context.Context) error { return op.Wait(ctx) },
	})
}
