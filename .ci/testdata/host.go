// Host is the program that the install test builds outside the checkout.
package main

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"k8s.io/client-go/rest"

	"github.com/gone/gone"
	"github.com/gone/gone/target"
)

func main() {
	deleted := false
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if deleted {
			w.WriteHeader(http.StatusNotFound)
			fmt.Fprint(w, `{"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": 404, "reason": "NotFound", "details": {"name": "web"}}`)
			return
		}
		deleted = true
		fmt.Fprint(w, `{"apiVersion": "v1", "kind": "Status", "status": "Success", "details": {"uid": "1"}}`)
	}))
	defer server.Close()
	cluster, err := target.NewCluster(&rest.Config{Host: server.URL})
	if err != nil {
		log.Fatal(err)
	}
	service := cluster.Target(target.Ref{APIVersion: "v1", Kind: "Service", Namespace: "shop", Name: "web", UID: "1"})
	first, _ := gone.Delete(context.Background(), service, gone.Options{})
	second, _ := gone.Delete(context.Background(), service, gone.Options{})
	fmt.Println(first.Outcome, second.Outcome)
}
