package target_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"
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
