package ownership_test

import (
	"fmt"
	"log"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gone/gone/ownership"
)

func ExampleCheck() {
	live := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{
		"meta.helm.sh/release-name": "web-v2", "meta.helm.sh/release-namespace": "shop",
	}}}
	f := ownership.Check(live, ownership.Helm("web", "shop"))
	fmt.Println(f.Verdict, f.Deletable, f.Others)
	// Output: Foreign false [web-v2]
}

func ExampleStamp() {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "shop"}}
	if err := ownership.Stamp(namespace, "urn:new"); err != nil { // before each apply
		log.Fatal(err)
	}
	fmt.Println(ownership.Check(namespace, ownership.Claim{Stamp: "urn:old"}).Reason)
	// Output: it is stamped by "urn:new", and not by us
}
