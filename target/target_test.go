package target_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/client-go/rest"
	clienttesting "k8s.io/client-go/testing"

	"github.com/gone/gone"
	"github.com/gone/gone/notfound"
	"github.com/gone/gone/target"
)

// stub is a server that answers by method and path, for replies that a real API
// server does not give. Anything else gets a plain 404.
func stub(t *testing.T, replies map[string]string) (*target.Cluster, *[]string) {
	var requests []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests = append(requests, r.Method)
		body, ok := replies[r.Method+" "+r.URL.Path]
		if !ok {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, body)
	}))
	t.Cleanup(server.Close)
	cluster, err := target.NewCluster(&rest.Config{Host: server.URL})
	require.NoError(t, err)
	return cluster, &requests
}

func TestInvalidTargetsSendNothing(t *testing.T) {
	cluster, requests := stub(t, nil)
	ref := func(apiVersion, kind, namespace, name string) target.Target {
		return cluster.Target(target.Ref{APIVersion: apiVersion, Kind: kind, Namespace: namespace, Name: name})
	}
	get := func(context.Context) error { return nil }
	for want, bad := range map[string]target.Target{
		"zero Target":            {},
		"the name is empty":      ref("v1", "Pod", "ns", ""),
		`the name ".."`:          ref("v1", "Pod", "ns", ".."),
		"the namespace is empty": ref("v1", "Pod", "", "x"),
		`the namespace "a/b"`:    ref("v1", "Pod", "a/b", "x"),
		`the kind "Widget "`:     ref("example.com/v1", "Widget ", "ns", "x"),
		`the kind ""`:            ref("v1", "", "ns", "x"),
		`apiVersion ""`:          ref("", "Pod", "ns", "x"),
		`apiVersion "apps/"`:     ref("apps/", "Pod", "ns", "x"),
		`apiVersion "../v1"`:     ref("../v1", "Pod", "ns", "x"),
		"not made by NewCluster": (*target.Cluster)(nil).Target(target.Ref{}),
		"Pod x: the client":      target.Typed[*corev1.Pod](nil, "x", ""),
		"x: the client is nil":   target.Dynamic(nil, "x", ""),
		"both Get and Delete":    target.Funcs("x", "", target.ObjectFuncs{}),
		`"": the name is empty`:  target.Remote("", target.Calls{Get: get}),
		"Calls.Get is nil":       target.Remote("x", target.Calls{}),
		"Misses is negative":     target.Remote("x", target.Calls{Get: get, Misses: -1}),
		"must be positive":       target.Remote("x", target.Calls{Get: get, MinPoll: -1}),
		"in that order":          target.Remote("x", target.Calls{Get: get, MinPoll: 2, MaxPoll: 1}),
	} {
		_, err := bad.Look(t.Context())
		require.ErrorContains(t, err, want)
	}
	assert.Empty(t, *requests)

	for _, config := range []*rest.Config{nil, {}, {Host: "https://127.0.0.1:1", TLSClientConfig: rest.TLSClientConfig{CAData: []byte("junk")}}} {
		_, err := target.NewCluster(config)
		require.Error(t, err)
	}
}

func TestLook(t *testing.T) {
	began := time.Date(2027, 1, 2, 10, 0, 0, 0, time.UTC)
	grace, deadline := int64(30), metav1.NewTime(began.Add(30*time.Second))
	client := fake.NewSimpleClientset(
		&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "live", UID: "1"}},
		&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "no-uid"}},
		&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "stopping", DeletionTimestamp: &deadline, DeletionGracePeriodSeconds: &grace, Finalizers: []string{"a", "b"}}, Spec: corev1.PodSpec{NodeName: "n"}},
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "ns", DeletionTimestamp: &deadline}, Status: corev1.NamespaceStatus{Conditions: []corev1.NamespaceCondition{
			{Type: "Fine", Status: "False"}, {Type: "ContentRemaining", Status: "True", Message: "2 pods"},
		}}},
	)
	pod := func(name string, uid types.UID) target.Target {
		return target.Typed(client.CoreV1().Pods(""), name, uid)
	}
	for _, tc := range []struct {
		target target.Target
		want   target.State
		says   string
	}{
		{pod("live", ""), target.State{Presence: target.Present, UID: "1"}, "present"},
		{pod("live", "1"), target.State{Presence: target.Present, UID: "1"}, "present"},
		{pod("live", "0"), target.State{Presence: target.Replaced, UID: "1"}, "replaced"},
		{pod("no-uid", "0"), target.State{Presence: target.Present}, "present"},
		{pod("missing", ""), target.State{Presence: target.Absent}, "absent"},
		{pod("stopping", ""), target.State{Presence: target.Terminating, Since: began, Finalizers: []string{"a", "b"}, Notes: []string{"the kubelet of node n must stop it"}}, "s, held by the finalizers a, b; the kubelet"},
		{target.Typed(client.CoreV1().Namespaces(), "ns", ""), target.State{Presence: target.Terminating, Since: deadline.Time, Notes: []string{"ContentRemaining: 2 pods"}}, "terminating for "},
		{target.Remote("r", target.Calls{Get: func(context.Context) error { return target.ErrDeleting }}), target.State{Presence: target.Terminating}, "terminating"},
	} {
		state, err := tc.target.Look(t.Context())
		require.NoError(t, err)
		assert.Empty(t, cmp.Diff(tc.want, state), tc.target)
		assert.Contains(t, state.String(), tc.says)
		assert.Equal(t, tc.says == "absent" || tc.says == "replaced", state.Gone())
	}

	_, err := target.Remote("r", target.Calls{Get: func(context.Context) error { return notfound.Err }, VisibleBy: time.Now().Add(time.Hour)}).Look(t.Context())
	require.ErrorContains(t, err, "created too recently")
	_, err = target.Funcs("x", "", target.ObjectFuncs{
		Get:    func(context.Context) (metav1.Object, error) { return (*corev1.Pod)(nil), nil },
		Delete: func(context.Context, metav1.DeleteOptions) error { return nil },
	}).Look(t.Context())
	require.ErrorContains(t, err, "not the object either")
	client.PrependReactor("get", "pods", func(clienttesting.Action) (bool, runtime.Object, error) {
		return true, nil, apierrors.NewNotFound(corev1.Resource("clusters"), "prod")
	})
	_, err = pod("live", "").Look(t.Context())
	require.ErrorContains(t, err, "about something other than the subject")
}

func TestRepliesThatProveNothing(t *testing.T) {
	const (
		path      = " /apis/example.com/v1/widgets/w"
		success   = `{"kind": "Status", "status": "Success", "details": {"uid": "1"}}`
		local     = `{"kind": "APIService", "spec": {}}`
		live      = `{"metadata": {"name": "w", "uid": "1"}}`
		discovery = `{"kind": "APIResourceList", "resources": [{"name": "widgets/status", "kind": "Widget"}, {"name": "widgets", "kind": "Widget"}]}`
	)
	for name, tc := range map[string]struct {
		reply, apiService string
		want              gone.Outcome
	}{
		"a Status with our UID":     {success, local, gone.Deleted},
		"the object, not deleting":  {live, local, gone.Deleted},
		"a Status without a UID":    {`{"kind": "Status", "status": "Success"}`, local, gone.Pending},
		"a Status with another UID": {strings.Replace(success, `"1"`, `"2"`, 1), local, gone.Pending},
		"a Status that failed":      {strings.Replace(success, "Success", "Failure", 1), local, gone.Pending},
		"another object":            {strings.Replace(live, `"1"`, `"2"`, 1), local, gone.Pending},
		"a login page":              {"<html>", local, gone.Pending},
		"an empty object":           {"{}", local, gone.Pending},
		"an aggregated API":         {success, `{"kind": "APIService", "spec": {"service": {}}}`, gone.Pending},
		"not an APIService":         {success, `{}`, gone.Pending},
	} {
		cluster, _ := stub(t, map[string]string{
			"DELETE" + path: tc.reply, "GET" + path: live, "GET /apis/example.com/v1": discovery,
			"GET /apis/apiregistration.k8s.io/v1/apiservices/v1.example.com": tc.apiService,
		})
		res, err := gone.Delete(t.Context(), cluster.Target(target.Ref{APIVersion: "example.com/v1", Kind: "Widget", Name: "w", UID: "1"}), gone.Options{NoWait: true})
		require.NoError(t, err, name)
		assert.Equal(t, tc.want, res.Outcome, name)
	}
}

// Such a reply may carry the deletion's own resourceVersion, from which a watch sees nothing.
func TestATerminatingReplyWithoutFinalizersIsFollowedByAGet(t *testing.T) {
	cluster, requests := stub(t, map[string]string{
		"DELETE /api/v1/nodes/n": `{"metadata": {"name": "n", "uid": "1", "deletionTimestamp": "2027-01-02T10:00:00Z"}}`,
		"GET /api/v1/nodes/n":    `{"metadata": {"name": "n", "uid": "2"}}`,
	})
	res, err := gone.Delete(t.Context(), cluster.Target(target.Ref{APIVersion: "v1", Kind: "Node", Name: "n", UID: "1"}), gone.Options{NoWait: true})
	require.NoError(t, err)
	assert.Equal(t, gone.Deleted, res.Outcome)
	assert.Equal(t, []string{"DELETE", "GET"}, *requests)
}

func TestWhatProvesThatAKindIsGone(t *testing.T) {
	const (
		crds     = "GET /apis/apiextensions.k8s.io/v1/customresourcedefinitions"
		service  = "GET /apis/apiregistration.k8s.io/v1/apiservices/v1.example.com"
		noGroups = `{"kind": "APIGroupList"}`
		group    = `{"kind": "APIGroup", "versions": [{"version": "v1"}]}`
		noKinds  = `{"kind": "APIResourceList"}`
		noCRDs   = `{"metadata": {"resourceVersion": "1"}}`
		oneCRD   = `{"metadata": {"resourceVersion": "1"}, "items": [{"metadata": {"name": "odd.example.com"}}, {"metadata": {"name": "a.b.example.com"}}]}`
	)
	crd := func(kind string) string {
		return fmt.Sprintf(`{"spec": {"names": {"kind": %q}, "versions": [{"served": true}]}}`, kind)
	}
	type replies = map[string]string
	for want, r := range map[string]replies{
		"AlreadyGone":              {"GET /apis": noGroups, crds: noCRDs},
		"no CRD defines":           {"GET /apis": noGroups, crds: oneCRD, crds + "/odd.example.com": crd("Gadget")},
		"its kind any more":        {"GET /apis/example.com": group, "GET /apis/example.com/v1": noKinds, crds: noCRDs, service: `{"kind": "APIService"}`},
		"does not show it yet":     {"GET /apis": noGroups, crds: oneCRD, crds + "/odd.example.com": crd("Widget")},
		"its CRD cannot be read":   {"GET /apis": noGroups},
		"check the host":           {"GET /apis": noGroups, crds: `{}`},
		"any proxy":                {"GET /apis": noGroups, crds: oneCRD, crds + "/odd.example.com": `{}`},
		"discovery of /apis:":      {crds: noCRDs},
		"not what an API server":   {"GET /apis": `{}`, crds: noCRDs},
		"aggregated API server of": {"GET /apis/example.com": group, "GET /apis/example.com/v1": noKinds, crds: noCRDs, service: `{"kind": "APIService", "spec": {"service": {}}}`},
		"right to get apiservices": {"GET /apis/example.com": group, "GET /apis/example.com/v1": noKinds, crds: noCRDs},
	} {
		cluster, _ := stub(t, r)
		res, _ := gone.Delete(t.Context(), cluster.Target(target.Ref{APIVersion: "example.com/v1", Kind: "Widget", Name: "w"}), gone.Options{NoWait: true})
		assert.Contains(t, res.String(), want)
		assert.Equal(t, slices.Contains([]string{"AlreadyGone", "no CRD defines", "its kind any more"}, want), res.Done(), res)
	}
}
