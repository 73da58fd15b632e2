package helm

import (
	"context"
	"errors"
	"time"

	"helm.sh/helm/v3/pkg/kube"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/cli-runtime/pkg/resource"
	"k8s.io/client-go/kubernetes"

	"github.com/gone/gone/internal/errs"
	"github.com/gone/gone/internal/follow"
	"github.com/gone/gone/internal/kinds"
	"github.com/gone/gone/internal/retry"
	"github.com/gone/gone/internal/thing"
	"github.com/gone/gone/target"
	"github.com/gone/gone/ttl"
	"github.com/gone/gone/waiter"
)

// A hookClient is Helm's client, bound to a context. Its waits are ours, since
// Helm v3's cannot be cancelled, take a Job that vanished for a success, and
// take any 404 for a deletion.
type hookClient struct {
	*kube.Client
	ctx context.Context
}

// IsReachable saves a request: the records have just been read.
func (c *hookClient) IsReachable() error { return c.ctx.Err() }

func (c *hookClient) Create(resources kube.ResourceList) (*kube.Result, error) {
	if err := c.ctx.Err(); err != nil {
		return nil, err
	}
	return c.Client.Create(resources)
}

func (c *hookClient) Delete(resources kube.ResourceList) (*kube.Result, []error) {
	if err := c.ctx.Err(); err != nil {
		return nil, []error{err}
	}
	return c.Client.Delete(resources)
}

func (c *hookClient) WaitForDelete(resources kube.ResourceList, timeout time.Duration) error {
	ctx, cancel := context.WithTimeout(c.ctx, timeout)
	defer cancel()
	client, err := c.Factory.DynamicClient()
	if err != nil {
		return err
	}
	targets := make([]target.Target, len(resources))
	for i, info := range resources {
		targets[i] = target.Dynamic(client.Resource(info.Mapping.Resource).Namespace(info.Namespace), info.Name, "")
	}
	return waiter.WaitAll(ctx, targets, waiter.Options{})
}

// WatchUntilReady waits for Jobs and Pods to succeed. As in Helm, any other
// kind is ready once it exists.
func (c *hookClient) WatchUntilReady(resources kube.ResourceList, timeout time.Duration) error {
	ctx, cancel := context.WithTimeout(c.ctx, timeout)
	defer cancel()
	clientset, err := c.Factory.KubernetesClientSet()
	if err != nil {
		return err
	}
	for _, info := range resources {
		switch info.Mapping.GroupVersionKind.GroupKind() {
		case kinds.Job:
			err = waitForJob(ctx, clientset, info)
		case kinds.Pod:
			err = waitForPod(ctx, clientset, info)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func waitForJob(ctx context.Context, clientset kubernetes.Interface, info *resource.Info) error {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(info.Object)
	if err != nil {
		return err
	}
	var job batchv1.Job
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(content, &job); err != nil {
		return err
	}
	_, err = ttl.Wait(ctx, clientset.BatchV1().Jobs(info.Namespace), &job)
	return err
}

func waitForPod(ctx context.Context, clientset kubernetes.Interface, info *resource.Info) error {
	uid, err := meta.NewAccessor().UID(info.Object)
	if err != nil {
		return err
	}
	session := retry.NewSession(1, false)
	it := thing.NewItem(thing.Handle(target.Typed(clientset.CoreV1().Pods(info.Namespace), info.Name, uid)))
	loop := follow.Loop{Fast: retry.Backoff{Min: 100 * time.Millisecond, Max: time.Second}}
	loop.Poll = func(ctx context.Context) (done bool, _ error) {
		sight, err := it.Look(ctx, session, true)
		if err != nil {
			return false, err
		}
		if it.Note(sight); it.State.Gone() {
			return false, errors.New("it was deleted before it was seen to finish")
		}
		pod, _ := sight.Object.(*corev1.Pod)
		if pod.Status.Phase == corev1.PodFailed {
			return false, errors.New("it failed")
		}
		return pod.Status.Phase == corev1.PodSucceeded, nil
	}
	if err := loop.Run(ctx); err != nil {
		return errs.Wrap(err, "Pod %s/%s", info.Namespace, info.Name)
	}
	return nil
}
