// Package controller is a controller-runtime finalizer that deletes child
// objects and a cloud resource without blocking, and says what it waits for.
// It leaves out the part of a controller that creates them.
package controller

import (
	"context"
	"errors"
	"slices"
	"time"

	workflows "cloud.google.com/go/workflows/apiv1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/gone/gone"
	"github.com/gone/gone/notfound"
	"github.com/gone/gone/ownership"
	"github.com/gone/gone/target"
)

const finalizer = "example.com/clean-up"

// A Reconciler finalizes Pipelines.
type Reconciler struct {
	Client client.Client
	// APIReader reads from the server: a cache's miss proves nothing.
	APIReader client.Reader
	Cloud     *workflows.Client
}

// Setup adds a Reconciler to a manager.
func Setup(mgr ctrl.Manager, cloud *workflows.Client) error {
	return ctrl.NewControllerManagedBy(mgr).For(&Pipeline{}).Complete(&Reconciler{mgr.GetClient(), mgr.GetAPIReader(), cloud})
}

// Reconcile implements reconcile.Reconciler.
func (r *Reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	var p Pipeline
	switch err := r.Client.Get(ctx, req.NamespacedName, &p); {
	case err != nil:
		return ctrl.Result{}, notfound.Ignore(err)
	case p.DeletionTimestamp == nil && controllerutil.AddFinalizer(&p, finalizer):
		return ctrl.Result{}, r.Client.Update(ctx, &p)
	case p.DeletionTimestamp != nil && controllerutil.ContainsFinalizer(&p, finalizer):
		return r.finalize(ctx, &p)
	}
	return ctrl.Result{}, nil
}

func (r *Reconciler) finalize(ctx context.Context, p *Pipeline) (ctrl.Result, error) {
	results, err := gone.DeleteAll(ctx, r.children(p), gone.Options{NoWait: true, Claim: &ownership.Claim{OwnerUID: p.UID}})
	if gone.AllDone(results) {
		controllerutil.RemoveFinalizer(p, finalizer)
		return ctrl.Result{}, notfound.Ignore(r.Client.Update(ctx, p))
	}
	if err := errors.Join(err, r.report(ctx, p, results)); err != nil {
		return ctrl.Result{}, err
	}
	return ctrl.Result{RequeueAfter: time.Second}, nil
}

func (r *Reconciler) children(p *Pipeline) []target.Target {
	targets := []target.Target{workflowTarget(r.Cloud, p.Spec.Workflow)}
	for _, name := range p.Spec.ConfigMaps {
		child := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: p.Namespace, Name: name}}
		targets = append(targets, objectTarget(r.APIReader, r.Client, child))
	}
	return targets
}

// report puts the first thing that the Pipeline waits for in a condition.
func (r *Reconciler) report(ctx context.Context, p *Pipeline, results []gone.Result) error {
	first := results[slices.IndexFunc(results, func(r gone.Result) bool { return r.Outcome == gone.Pending || r.Outcome == gone.Failed })]
	condition := metav1.Condition{Type: "Deleting", Status: metav1.ConditionTrue, Reason: first.Outcome.String(), Message: first.String()}
	if !meta.SetStatusCondition(&p.Status.Conditions, condition) {
		return nil
	}
	return r.Client.Status().Update(ctx, p)
}
