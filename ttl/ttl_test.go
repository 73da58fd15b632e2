package ttl_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/gone/gone/ttl"
)

var ten = time.Date(2027, 1, 2, 10, 0, 0, 0, time.UTC)

func seconds(n int32) *int32 { return &n }

func TestRecordFormat(t *testing.T) {
	golden, err := os.ReadFile("testdata/record-v1.json")
	require.NoError(t, err)
	want := ttl.Record{
		Name: "migrate", UID: "0b1c", TTLSeconds: seconds(0), LastSeen: ten.Add(5 * time.Second), FinishedAt: ten,
		Ending: ttl.Failed, Reason: "BackoffLimitExceeded", Message: "Job has reached the specified backoff limit", Interrupted: true,
	}
	var got ttl.Record
	require.NoError(t, json.Unmarshal(golden, &got))
	assert.Empty(t, cmp.Diff(want, got))
	written, err := json.Marshal(want)
	require.NoError(t, err)
	assert.JSONEq(t, string(golden), string(written))

	for text, want := range map[string]string{
		`{"version":2,"uid":"1"}`: "version 2", `{"uid":"1"}`: "version 0", `[]`: "malformed",
		`{"version":1,"ttlSeconds":-1}`: "negative", `{"version":1,"ending":"done"}`: `"done"`,
	} {
		require.ErrorContains(t, json.Unmarshal([]byte(text), &got), want)
	}
	require.NoError(t, json.Unmarshal([]byte(`{}`), &got))
	assert.Zero(t, got)
}

func FuzzRecord(f *testing.F) {
	f.Add(`{"version":1,"ttlSeconds":2147483647,"lastSeen":"9999-12-31T23:59:59Z","ending":"succeeded"}`)
	f.Add(" 0 ")
	f.Fuzz(func(t *testing.T, text string) {
		r, err := ttl.FromTTL(text)
		if err != nil && json.Unmarshal([]byte(text), &r) != nil {
			return
		}
		written, err := json.Marshal(r)
		require.NoError(t, err, "what can be read can be written")
		var again ttl.Record
		require.NoError(t, json.Unmarshal(written, &again))
		require.Empty(t, cmp.Diff(r, again))
		found := ttl.Explain(r, ten)
		require.Equal(t, r.Ending, found.Ending)
		require.True(t, r.TTLSeconds != nil || found.Cause == ttl.Unexpected)
	})
}

func TestFromTTL(t *testing.T) {
	for text, want := range map[string]*int32{"": nil, " \t": nil, " 0 ": seconds(0), "010": seconds(10), "2147483647\r\n": seconds(2147483647)} {
		r, err := ttl.FromTTL(text)
		require.NoError(t, err)
		assert.Equal(t, want, r.TTLSeconds, text)
	}
	for _, text := range []string{"-1", "1.5", "2147483648", "1e3", "0x10", "1h"} {
		_, err := ttl.FromTTL(text)
		require.ErrorContains(t, err, `"`+text+`"`)
	}
}

func jobWith(conditions ...batchv1.JobConditionType) *batchv1.Job {
	job := &batchv1.Job{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "job", UID: "1"}}
	for _, c := range conditions {
		job.Status.Conditions = append(job.Status.Conditions, batchv1.JobCondition{Type: c, Status: corev1.ConditionTrue, Reason: "Why", LastTransitionTime: metav1.NewTime(ten)})
	}
	return job
}

func TestObserve(t *testing.T) {
	notYet, deleted, cleaned := jobWith(batchv1.JobComplete), jobWith(), jobWith(batchv1.JobComplete)
	notYet.Status.Conditions[0].Status = corev1.ConditionFalse
	deleted.DeletionTimestamp, cleaned.DeletionTimestamp = &metav1.Time{}, &metav1.Time{}
	for name, tc := range map[string]struct {
		job  *batchv1.Job
		want ttl.Record
	}{
		"running":           {jobWith(), ttl.Record{}},
		"not terminal":      {jobWith(batchv1.JobSuspended, batchv1.JobFailureTarget, batchv1.JobSuccessCriteriaMet), ttl.Record{}},
		"a false condition": {notYet, ttl.Record{}},
		"failed":            {jobWith(batchv1.JobFailureTarget, batchv1.JobFailed), ttl.Record{Ending: ttl.Failed, Reason: "Why", FinishedAt: ten}},
		"deleted by hand":   {deleted, ttl.Record{Interrupted: true}},
		"being cleaned up":  {cleaned, ttl.Record{Ending: ttl.Succeeded, FinishedAt: ten}},
	} {
		got := ttl.Observe(tc.job)
		assert.False(t, got.LastSeen.IsZero())
		tc.want.Name, tc.want.UID, tc.want.LastSeen = "job", "1", got.LastSeen
		assert.Empty(t, cmp.Diff(tc.want, got), name)
	}
	assert.Zero(t, ttl.Observe(nil))
}

func TestObserveUnstructured(t *testing.T) {
	job := func(kind string, value any) *unstructured.Unstructured {
		return &unstructured.Unstructured{Object: map[string]any{"apiVersion": "batch/v1", "kind": kind, "spec": map[string]any{"ttlSecondsAfterFinished": value}}}
	}
	for value, want := range map[any]*int32{nil: nil, int64(0): seconds(0), float64(5): seconds(5)} {
		r, err := ttl.ObserveUnstructured(job("Job", value))
		require.NoError(t, err)
		assert.Equal(t, want, r.TTLSeconds)
	}
	for _, bad := range []*unstructured.Unstructured{nil, job("CronJob", nil), job("Job", "0"), job("Job", int64(1)<<32), job("Job", int64(-1)), job("Job", 1.5)} {
		_, err := ttl.ObserveUnstructured(bad)
		require.Error(t, err, bad)
	}
}

func TestExplain(t *testing.T) {
	hour := seconds(3600)
	finished := ttl.Record{TTLSeconds: hour, Ending: ttl.Failed, Reason: "Why", FinishedAt: ten, LastSeen: ten.Add(time.Minute)}
	running := ttl.Record{TTLSeconds: hour, LastSeen: ten}
	for name, tc := range map[string]struct {
		record ttl.Record
		after  time.Duration
		want   ttl.Cause
		says   string
	}{
		"a zero Record":          {ttl.Record{}, time.Hour, ttl.Unexpected, "how it ended is unknown"},
		"no TTL":                 {ttl.Record{Ending: ttl.Succeeded, FinishedAt: ten}, time.Hour, ttl.Unexpected, "it succeeded"},
		"a negative TTL":         {ttl.Record{TTLSeconds: seconds(-1)}, time.Hour, ttl.Unexpected, "not known to have a TTL"},
		"expired":                {finished, time.Hour - ttl.ClockSkew, ttl.Expired, "1h0m0s has run out; it failed: Why"},
		"too early":              {finished, time.Hour - ttl.ClockSkew - time.Second, ttl.Unexpected, "before 2027-01-02T11:00:00Z"},
		"never seen by us":       {ttl.Record{TTLSeconds: hour, Ending: ttl.Succeeded, FinishedAt: ten}, time.Minute, ttl.Unexpected, "before"},
		"no time of finishing":   {ttl.Record{TTLSeconds: hour, Ending: ttl.Succeeded, LastSeen: ten}, time.Minute, ttl.Unexpected, "before"},
		"the cluster runs ahead": {ttl.Record{TTLSeconds: seconds(0), Ending: ttl.Succeeded, LastSeen: ten, FinishedAt: ten.Add(time.Hour)}, 0, ttl.Expired, "run out"},
		"its end was not seen":   {running, time.Hour, ttl.PlausiblyExpired, "how it ended is unknown"},
		"too early for that":     {running, time.Minute, ttl.Unexpected, "before"},
		"only the TTL is known":  {ttl.Record{TTLSeconds: hour}, 0, ttl.PlausiblyExpired, "has had time"},
		"deleted while it ran":   {ttl.Record{TTLSeconds: seconds(0), Interrupted: true}, time.Hour, ttl.Unexpected, "deleted before"},
	} {
		now := ten.Add(tc.after)
		f := ttl.Explain(tc.record, now)
		assert.Equal(t, tc.want, f.Cause, name)
		assert.Contains(t, f.Reason, tc.says, name)

		tc.record.Name = "job"
		assert.Equal(t, tc.want != ttl.Unexpected, ttl.GoneByDesign(tc.record, apierrors.NewNotFound(batchv1.Resource("jobs"), "job"), now), name)
		for _, err := range []error{nil, errors.New("not found"), apierrors.NewNotFound(corev1.Resource("namespaces"), "ns")} {
			assert.False(t, ttl.GoneByDesign(tc.record, err, now), name)
		}
	}
	assert.Equal(t, "Unexpected Expired Cause(3) Cause(-1)", fmt.Sprint(ttl.Unexpected, ttl.Expired, ttl.Expired+1, ttl.Unexpected-1))
}

// Users' unit tests call Wait with the fake clientset, which has no history.
func TestWaitWithTheFakeClientset(t *testing.T) {
	namesake, another := jobWith(batchv1.JobComplete), jobWith(batchv1.JobFailed)
	namesake.UID, another.Name = "2", "another"
	for name, tc := range map[string]struct {
		before, later *batchv1.Job
		want          error
	}{
		"it had succeeded":       {before: jobWith(batchv1.JobComplete)},
		"it succeeds":            {before: jobWith(), later: jobWith(batchv1.JobComplete)},
		"it fails":               {before: jobWith(), later: jobWith(batchv1.JobFailed), want: ttl.ErrFailed},
		"it had gone":            {before: &batchv1.Job{}, want: ttl.ErrUnknown},
		"a namesake succeeds":    {before: jobWith(), later: namesake, want: ttl.ErrUnknown},
		"another Job's business": {before: jobWith(), later: another, want: context.DeadlineExceeded},
	} {
		synctest.Test(t, func(t *testing.T) {
			jobs := fake.NewSimpleClientset(tc.before, another.DeepCopy()).BatchV1().Jobs("ns")
			if tc.later != nil {
				time.AfterFunc(time.Second, func() { _, _ = jobs.Update(t.Context(), tc.later, metav1.UpdateOptions{}) })
			}
			ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
			defer cancel()
			record, err := ttl.Wait(ctx, jobs, jobWith())
			require.ErrorIs(t, err, tc.want, name)
			assert.False(t, record.Interrupted, name)
			assert.Equal(t, ctx.Err() != nil, strings.Contains(fmt.Sprint(err), "allow more time"), name)
			assert.Equal(t, tc.before.Name != "", time.Since(record.LastSeen) <= time.Minute+time.Second, "%s: each read advances LastSeen", name)
		})
	}
}

func TestWaitRefusesBadInput(t *testing.T) {
	client := fake.NewSimpleClientset()
	for _, job := range []*batchv1.Job{nil, {}} {
		_, err := ttl.Wait(t.Context(), client.BatchV1().Jobs("ns"), job)
		require.Error(t, err)
	}
	_, err := ttl.Wait(t.Context(), nil, jobWith())
	require.Error(t, err)
	assert.Empty(t, client.Actions())
}

func TestAStaleJobIsNotSeenNow(t *testing.T) {
	job := jobWith()
	job.Spec.TTLSecondsAfterFinished, job.CreationTimestamp = seconds(600), metav1.NewTime(time.Now().Add(-time.Hour))
	record, err := ttl.Wait(t.Context(), fake.NewSimpleClientset().BatchV1().Jobs("ns"), job)
	require.ErrorIs(t, err, ttl.ErrUnknown)
	assert.Equal(t, ttl.PlausiblyExpired, ttl.Explain(record, time.Now()).Cause)
}
