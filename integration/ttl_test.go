package integration

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	batchv1client "k8s.io/client-go/kubernetes/typed/batch/v1"
	"k8s.io/client-go/rest"

	"github.com/gone/gone/gonetest"
	"github.com/gone/gone/integration/plane"
	"github.com/gone/gone/ttl"
)

func jobsOf(config *rest.Config, ns string) batchv1client.JobInterface {
	return kubernetes.NewForConfigOrDie(config).BatchV1().Jobs(ns)
}

func createJob(t testing.TB, ns, name, seconds string) (plane.Object, *batchv1.Job) {
	obj, job := p.Create(t, plane.Job(ns, name, seconds)), &batchv1.Job{}
	require.NoError(t, runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, job))
	return obj, job
}

func kubelet(t testing.TB, ns string) (stop func()) {
	return plane.Repeat(t, 100*time.Millisecond, func() { p.FinishPods(ns) })
}

func awaitGone(t testing.TB, objects ...plane.Object) {
	for _, obj := range objects {
		plane.Eventually(t, obj.GetName()+" is gone", func() bool { return p.Live(t, obj) == nil })
	}
}

// assertEnding checks the result of Wait against the Job's name.
func assertEnding(t *testing.T, job *batchv1.Job, r ttl.Record, err error) {
	t.Helper()
	assert.Equal(t, job.UID, r.UID)
	switch {
	case strings.HasPrefix(job.Name, "fail"):
		assert.ErrorIs(t, err, ttl.ErrFailed)
		assert.Equal(t, "BackoffLimitExceeded", r.Reason)
	case strings.HasPrefix(job.Name, "hang"):
		assert.ErrorIs(t, err, ttl.ErrUnknown)
		assert.Equal(t, ttl.Unknown, r.Ending)
	default:
		assert.NoError(t, err)
		assert.Equal(t, ttl.Succeeded, r.Ending)
	}
}

func TestTTLMatrix(t *testing.T) {
	t.Parallel()
	for _, seconds := range []string{"null", "0", "2", "3600"} {
		for _, name := range []string{"succeed", "fail", "hang"} {
			t.Run(seconds+" "+name, func(t *testing.T) {
				t.Parallel()
				ns := p.Namespace(t)
				kubelet(t, ns)
				obj, job := createJob(t, ns, name, seconds)
				if name == "hang" {
					plane.Background(t, func() {
						plane.Eventually(t, "it runs", func() bool { return len(podsIn(t, ns)) > 0 })
						p.Delete(t, obj)
					})
				}
				record, err := ttl.Wait(plane.Context(t), jobsOf(p.Config, ns), job)
				assertEnding(t, job, record, err)

				byDesign := name != "hang" && (seconds == "0" || seconds == "2")
				if !byDesign && name != "hang" {
					p.Delete(t, obj)
				}
				awaitGone(t, obj)
				_, err = jobsOf(p.Config, ns).Get(t.Context(), name, metav1.GetOptions{})
				assert.Equal(t, byDesign, ttl.GoneByDesign(record, err, time.Now()), ttl.Explain(record, time.Now()).Reason)

				for _, fault := range []gonetest.Fault{gonetest.ProxyNotFound, gonetest.Forbidden} {
					_, err = jobsOf(faulty(rule{Fault: fault}), ns).Get(t.Context(), name, metav1.GetOptions{})
					assert.False(t, ttl.GoneByDesign(record, err, time.Now()))
				}
			})
		}
	}
}

func TestFiftyJobsWithTTLZero(t *testing.T) {
	t.Parallel()
	ns := p.Namespace(t)
	var (
		objects []plane.Object
		jobs    []*batchv1.Job
		all     sync.WaitGroup
	)
	for i := range 50 {
		obj, job := createJob(t, ns, fmt.Sprint([]string{"succeed", "fail"}[i%2], i), "0")
		objects, jobs = append(objects, obj), append(jobs, job)
	}
	waitAll := func(config *rest.Config) {
		client := jobsOf(config, ns)
		for _, job := range jobs {
			all.Go(func() {
				record, err := ttl.Wait(plane.Within(t, 3*plane.Patience), client, job)
				assertEnding(t, job, record, err)
			})
		}
	}
	// Without Events, so that only the watch can give the answer.
	noEvents := rule{Path: "/events", Fault: gonetest.Forbidden}
	configs := []*rest.Config{faulty(noEvents), faulty(noEvents, rule{Fault: gonetest.Buffered})}
	for _, config := range configs {
		waitAll(config)
	}
	kubelet(t, ns)
	all.Wait()
	awaitGone(t, objects...)
	for _, config := range configs {
		waitAll(config)
	}
	all.Wait()
}

func TestVanishedJob(t *testing.T) {
	t.Parallel()
	ns := p.Namespace(t)
	stop := kubelet(t, ns)
	succeededObj, succeeded := createJob(t, ns, "succeed", "0")
	failedObj, failed := createJob(t, ns, "fail", "0")
	awaitGone(t, succeededObj, failedObj)
	stop()

	check := func(config *rest.Config, jobs ...*batchv1.Job) {
		for _, job := range jobs {
			record, err := ttl.Wait(plane.Context(t), jobsOf(config, ns), job)
			assertEnding(t, job, record, err)
		}
	}
	check(p.User(t, "get", "list"), succeeded, failed)
	check(expiredWatches(), succeeded, failed)
	// A GET finds it gone before any watch has delivered, and Events cannot help.
	check(faulty(rule{Method: "WATCH", Times: 1, Fault: gonetest.Silent}, rule{Path: "/events", Fault: gonetest.Forbidden}), failed)

	// Only the Job controller's Events count.
	hungObj, hung := createJob(t, ns, "hang", "0")
	p.Create(t, plane.New("v1", "Event", ns, "note", "reason: Completed, source: {component: other}, involvedObject: {namespace: %s, uid: '%s'}", ns, hung.UID))
	p.Remove(t, hungObj)
	check(p.User(t, "get", "list"), hung)

	_, err := ttl.Wait(plane.Context(t), jobsOf(p.User(t, "get"), ns), succeeded)
	requireFailure(t, err, `cannot list resource "events"`)
	require.ErrorIs(t, err, ttl.ErrUnknown)
	require.NotErrorIs(t, err, ttl.ErrFailed)

	_, err = ttl.Wait(plane.Context(t), jobsOf(faulty(rule{Fault: gonetest.ProxyNotFound}), ns), succeeded)
	requireFailure(t, err, "does not prove")
	require.NotErrorIs(t, err, ttl.ErrUnknown)

	// A namesake that succeeds is not the Job that failed.
	_, namesake := createJob(t, ns, "fail", "null")
	plane.Eventually(t, "the namesake runs", func() bool {
		for _, pod := range podsIn(t, ns) {
			if metav1.IsControlledBy(&pod, namesake) {
				p.Patch(t, "kubelet", plane.New("v1", "Pod", ns, pod.Name, ""), `{"status":{"phase":"Succeeded"}}`, "status")
				return true
			}
		}
		return false
	})
	_, err = ttl.Wait(plane.Context(t), jobsOf(p.Config, ns), namesake)
	require.NoError(t, err)
	for _, config := range []*rest.Config{p.Config, p.User(t, "get", "list"), expiredWatches()} {
		check(config, failed)
	}
}

func TestSuspendedJobHasNotFinished(t *testing.T) {
	t.Parallel()
	ns := p.Namespace(t)
	obj, job := createJob(t, ns, "hang", "0")
	p.Patch(t, "person", obj, `{"spec":{"suspend":true}}`)
	plane.Eventually(t, "it is suspended", func() bool { return strings.Contains(fmt.Sprint(p.Live(t, obj).Object["status"]), "Suspended") })
	record, err := ttl.Wait(plane.Within(t, time.Second), jobsOf(p.Config, ns), job)
	require.ErrorIs(t, err, context.DeadlineExceeded)
	assert.Equal(t, ttl.Unknown, record.Ending)
}
