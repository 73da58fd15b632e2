// Package gone deletes Kubernetes objects and cloud resources correctly, for
// Terraform and Pulumi providers and for controllers.
//
//	res, err := gone.Delete(ctx, cluster.Target(ref), gone.Options{})
//	if err != nil {
//		return err // keep it in state
//	}
//	if summary, detail, ok := res.Warning(); ok {
//		warn(summary, detail) // it was already gone, or is someone else's
//	}
//
// It makes four promises:
//
//  1. Never "gone" without proof. Only the server's own answer about this very
//     thing counts. Doubt is an error with a reason.
//  2. Never delete the wrong thing. Each Kubernetes DELETE is bound to the UID,
//     and to the version that any check looked at.
//  3. Always finish. A delete can be run again after any fault, and absence at
//     any step is success. The rights to get and delete are enough.
//  4. Always explain. A failure says what is in the way, and what to do.
//
// It never strips a finalizer, logs nothing and keeps no global state. It is
// the wrong tool for forcing out a stuck object, or for deleting by selector.
//
// Start with [Delete] and package [target]. The parts are useful alone:
// notfound classifies errors, [ownership] says whose an object is, [waiter]
// waits, ttl explains a Job that vanished, helm uninstalls a release, and
// gonetest injects faults into your own tests.
package gone
