package plane

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/gone/gone/gonetest"
	"github.com/gone/gone/target"
)

// With returns a copy of config whose requests go through in.
func With(config *rest.Config, in *gonetest.Injector) *rest.Config {
	config = rest.CopyConfig(config)
	config.Wrap(in.Transport)
	return config
}

// Cluster returns a Cluster for config, and the Injector that it sends through.
func Cluster(t testing.TB, config *rest.Config, rules ...gonetest.Rule) (*target.Cluster, *gonetest.Injector) {
	t.Helper()
	in := gonetest.Inject(rules...)
	cluster, err := target.NewCluster(With(config, in))
	require.NoError(t, err)
	return cluster, in
}

// Methods returns the method of each request that in has seen.
func Methods(in *gonetest.Injector) []string {
	methods := []string{}
	for _, r := range in.Requests() {
		methods = append(methods, r.Method)
	}
	return methods
}

// User returns the configuration of a user with the given verbs on everything.
func (p *Plane) User(t testing.TB, verbs ...string) *rest.Config {
	return p.UserWith(t, verbs[0], "{apiGroups: ['*'], resources: ['*'], verbs: ["+strings.Join(verbs, ", ")+"]}")
}

// UserWith returns the configuration of a user with the given RBAC rules, in
// YAML. It returns once the user may do verb to ConfigMaps.
func (p *Plane) UserWith(t testing.TB, verb, rules string) *rest.Config {
	t.Helper()
	const rbac = "rbac.authorization.k8s.io/v1"
	name := Unique("user")
	p.Create(t, New(rbac, "ClusterRole", "", name, "rules: [%s]", rules))
	p.Create(t, New(rbac, "ClusterRoleBinding", "", name, "roleRef: {kind: ClusterRole, name: %s}, subjects: [{kind: User, name: %[1]s}]", name))
	Eventually(t, "the role applies", func() bool {
		review, err := p.Clientset.AuthorizationV1().SubjectAccessReviews().Create(context.Background(), &authorizationv1.SubjectAccessReview{
			Spec: authorizationv1.SubjectAccessReviewSpec{User: name, ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: verb, Resource: "configmaps"}},
		}, metav1.CreateOptions{})
		return err == nil && review.Status.Allowed
	})
	config := rest.CopyConfig(p.Config)
	config.Impersonate.UserName = name
	return config
}

// WidgetCRD returns the CRD of the kind Widget in group, served as v1 and v2.
func WidgetCRD(group string) Object {
	const schema = "schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}"
	return New("apiextensions.k8s.io/v1", "CustomResourceDefinition", "", "widgets."+group,
		"spec: {group: %s, scope: Namespaced, names: {kind: Widget, plural: widgets}, versions: [{name: v1, served: true, storage: true, %s}, {name: v2, served: true, storage: false, %[2]s}]}",
		group, schema)
}

// Widget returns a Widget of the given CRD.
func Widget(crd Object, namespace, name string, finalizers ...string) Object {
	return Held(New(strings.TrimPrefix(crd.GetName(), "widgets.")+"/v1", "Widget", namespace, name, "spec: {size: 1}"), finalizers...)
}

// CRD creates a WidgetCRD in a new group, and returns once it is served.
func (p *Plane) CRD(t testing.TB) Object {
	t.Helper()
	crd := p.Create(t, WidgetCRD(Unique("g")+".example.com"))
	p.AwaitServed(t, crd, "v1", true)
	p.AwaitServed(t, crd, "v2", true)
	return crd
}

// AwaitServed waits until discovery shows that a version of crd is served, or is not.
func (p *Plane) AwaitServed(t testing.TB, crd Object, version string, served bool) {
	t.Helper()
	group := strings.TrimPrefix(crd.GetName(), "widgets.")
	Eventually(t, "discovery follows the CRD", func() bool {
		_, inVersion := p.Clientset.Discovery().ServerResourcesForGroupVersion(group + "/" + version)
		listed, inGroup := p.Clientset.RESTClient().Get().AbsPath("/apis", group).DoRaw(context.Background())
		return (inVersion == nil) == served && (inGroup == nil && strings.Contains(string(listed), group+"/"+version)) == served
	})
}

// Unserve stops serving a version of a WidgetCRD.
func (p *Plane) Unserve(t testing.TB, crd Object, version string) {
	t.Helper()
	patch := `[{"op":"replace","path":"/spec/versions/` + map[string]string{"v1": "0", "v2": "1"}[version] + `/served","value":false}]`
	_, err := Resource(p.Dynamic, crd).Patch(context.Background(), crd.GetName(), types.JSONPatchType, []byte(patch), metav1.PatchOptions{})
	require.NoError(t, err)
	p.AwaitServed(t, crd, version, false)
}

// WebhookName is the name of the webhook in each configuration made here.
const WebhookName = "guard.example.com"

// Webhook creates a configuration that sends each DELETE in the namespace of
// probe to a loopback server, which answers with denial, or allows it if that
// is nil. It returns once the webhook is in force.
func (p *Plane) Webhook(t testing.TB, probe Object, denial *metav1.Status) Object {
	t.Helper()
	called := make(chan struct{}, 1)
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if json.NewDecoder(r.Body).Decode(&review) != nil {
			return
		}
		review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: denial == nil, Result: denial}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(review)
		select {
		case called <- struct{}{}:
		default:
		}
	}))
	t.Cleanup(server.Close)
	ca := base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	return p.webhook(t, probe, "url: '"+server.URL+"', caBundle: "+ca, func(error) bool { return len(called) > 0 })
}

// DeadWebhook is like Webhook, but names a Service that does not exist.
func (p *Plane) DeadWebhook(t testing.TB, probe Object) Object {
	t.Helper()
	return p.webhook(t, probe, "service: {namespace: "+probe.GetNamespace()+", name: missing}", func(err error) bool { return err != nil })
}

func (p *Plane) webhook(t testing.TB, probe Object, client string, inForce func(error) bool) Object {
	t.Helper()
	configuration := p.Create(t, New("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "", Unique("hook"),
		`webhooks: [{name: %s, clientConfig: {%s}, sideEffects: None, admissionReviewVersions: [v1],
		  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %s}},
		  rules: [{operations: [DELETE], apiGroups: ['%s'], apiVersions: ['*'], resources: ['*'], scope: Namespaced}]}]`,
		WebhookName, client, probe.GetNamespace(), probe.GroupVersionKind().Group))
	t.Cleanup(func() {
		_ = Resource(p.Dynamic, configuration).Delete(context.Background(), configuration.GetName(), metav1.DeleteOptions{})
	})
	Eventually(t, "the webhook is in force", func() bool {
		return inForce(Resource(p.Dynamic, probe).Delete(context.Background(), probe.GetName(), metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}}))
	})
	return configuration
}

// Job returns a Job that gives up after one failure. ttl is a number or "null".
func Job(namespace, name, ttl string) Object {
	return New("batch/v1", "Job", namespace, name,
		"spec: {ttlSecondsAfterFinished: %s, backoffLimit: 0, template: {spec: {restartPolicy: Never, %s}}}", ttl, PodSpec)
}

// FinishPods stands in for the kubelet. It ends each waiting Pod of a namespace,
// and returns how many: as Failed if its name starts with "fail", not at all if
// that starts with "hang", and otherwise as Succeeded.
func (p *Plane) FinishPods(namespace string) (n int) {
	pods := p.Clientset.CoreV1().Pods(namespace)
	list, err := pods.List(context.Background(), metav1.ListOptions{FieldSelector: "status.phase=Pending"})
	if err != nil {
		return 0
	}
	for _, pod := range list.Items {
		phase := "Succeeded"
		if strings.HasPrefix(pod.Name, "fail") {
			phase = "Failed"
		} else if strings.HasPrefix(pod.Name, "hang") {
			continue
		}
		if _, err := pods.Patch(context.Background(), pod.Name, types.MergePatchType, []byte(`{"status":{"phase":"`+phase+`"}}`), metav1.PatchOptions{}, "status"); err == nil {
			n++
		}
	}
	return n
}

// ClosedPort returns the URL of a loopback server that has just been stopped.
func ClosedPort() string {
	server := httptest.NewServer(http.NotFoundHandler())
	server.Close()
	return server.URL
}
