package target_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	dynamicfake "k8s.io/client-go/dynamic/fake"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"github.com/gone/gone"
	"github.com/gone/gone/notfound"
	"github.com/gone/gone/target"
)

// A provider's Read drops a resource from state only on proof.
func ExampleTarget_Look() {
	clientset := fake.NewSimpleClientset(&corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web", UID: "new"}})

	state, err := target.Typed(clientset.CoreV1().Services("shop"), "web", "old").Look(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(state, state.Gone())
	// Output: replaced true
}

func ExampleCluster_Target() {
	proxy := httptest.NewServer(http.NotFoundHandler()) // in place of an API server
	defer proxy.Close()
	cluster, _ := target.NewCluster(&rest.Config{Host: proxy.URL})

	service := cluster.Target(target.Ref{APIVersion: "v1", Kind: "Service", Namespace: "shop", Name: "web", UID: "0b1c"})
	res, _ := gone.Delete(context.Background(), service, gone.Options{})
	fmt.Println(res.Name, res.Outcome) // a proxy's 404 is not absence
	// Output: Service shop/web Failed
}

func ExampleTyped() {
	clientset := fake.NewSimpleClientset(&corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web"}})
	fmt.Println(gone.Delete(context.Background(), target.Typed(clientset.CoreV1().Services("shop"), "web", ""), gone.Options{}))
	// Output: Service shop/web: Deleted <nil>
}

func ExampleDynamic() {
	client := dynamicfake.NewSimpleDynamicClient(scheme.Scheme, &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web"}})
	services := client.Resource(corev1.SchemeGroupVersion.WithResource("services")).Namespace("shop")
	fmt.Println(gone.Delete(context.Background(), target.Dynamic(services, "web", ""), gone.Options{}))
	// Output: Service shop/web: Deleted <nil>
}

func ExampleFuncs() {
	services := fake.NewSimpleClientset(&corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web"}}).CoreV1().Services("shop")
	service := target.Funcs("web", "", target.ObjectFuncs{
		Get:    func(ctx context.Context) (metav1.Object, error) { return services.Get(ctx, "web", metav1.GetOptions{}) },
		Delete: func(ctx context.Context, opts metav1.DeleteOptions) error { return services.Delete(ctx, "web", opts) },
	})
	fmt.Println(gone.Delete(context.Background(), service, gone.Options{}))
	// Output: Service shop/web: Deleted <nil>
}

func ExampleCluster_Manifest() {
	cluster, err := target.NewCluster(&rest.Config{Host: "https://127.0.0.1:6443"})
	if err != nil {
		log.Fatal(err)
	}
	targets, err := cluster.Manifest(strings.NewReader(`
{apiVersion: v1, kind: Namespace, metadata: {name: shop}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}}
`), "shop")
	fmt.Println(targets, err)
	// Output: [Namespace shop Deployment shop/web] <nil>
}

// An API that only marks a key as destroyed.
func ExampleRemote() {
	state := "ENABLED"
	key := target.Remote("projects/p/keys/k", target.Calls{
		Get: func(context.Context) error {
			if state == "DESTROYED" {
				return fmt.Errorf("the key is destroyed: %w", notfound.Err)
			}
			return nil
		},
		Delete: func(context.Context) error {
			state = "DESTROYED"
			return nil
		},
	})
	fmt.Println(gone.Delete(context.Background(), key, gone.Options{}))
	// Output: projects/p/keys/k: Deleted <nil>
}
