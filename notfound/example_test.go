package notfound_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gone/gone/notfound"
)

func ExampleIs() {
	err := apierrors.NewNotFound(schema.GroupResource{Resource: "services"}, "web")
	fmt.Println(notfound.Is(fmt.Errorf("read: %w", err)))
	fmt.Println(notfound.Is(errors.Join(err, context.DeadlineExceeded)))
	// Output:
	// true
	// false
}

func ExampleClassify() {
	// What client-go returns for a proxy's 404 page.
	err := apierrors.NewGenericServerResponse(404, "GET", schema.GroupResource{Resource: "services"}, "web", "<html>", 0, true)
	fmt.Println(apierrors.IsNotFound(err), notfound.Classify(err).Verdict)
	// Output: true Unsure
}

func ExampleClassifier() {
	rows := notfound.Classifier{Sentinels: []error{sql.ErrNoRows}}
	fmt.Println(rows.Ignore(fmt.Errorf("read tenant: %w", sql.ErrNoRows)))
	// Output: <nil>
}

func ExampleFromResponse() {
	api := httptest.NewRecorder()
	api.Header().Set("Content-Type", "application/json")
	api.WriteHeader(http.StatusNotFound)
	fmt.Fprint(api, `{"error": "no such volume"}`)

	router := httptest.NewRecorder()
	http.NotFound(router, nil)

	fmt.Println(notfound.Is(notfound.FromResponse(api.Result())), notfound.Is(notfound.FromResponse(router.Result())))
	// Output: true false
}
