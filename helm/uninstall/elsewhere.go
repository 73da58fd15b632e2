package uninstall

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gone/gone/internal/thing"
	"github.com/gone/gone/target"
)

// checkNoRecord fails if a record of the given kind may be the release's. With
// the wrong driver or storage namespace, a healthy release looks like leftovers.
func (r *release) checkNoRecord(ctx context.Context, kind string) error {
	records, err := r.listRecords(ctx, kind, metav1.NamespaceAll)
	if apierrors.IsForbidden(err) {
		records, err = r.listRecords(ctx, kind, r.Namespace)
	}
	if err != nil && (r.Leftovers == DeleteLeftovers || !apierrors.IsForbidden(err)) {
		return err
	}
	cleared := map[string]bool{}
	for _, record := range records {
		if cleared[record.Namespace] {
			continue
		}
		it := thing.NewItem(thing.Handle(r.cluster.Target(target.Ref{APIVersion: "v1", Kind: kind, Namespace: record.Namespace, Name: record.Name})))
		sight, err := it.Look(ctx, r.session, true)
		if err != nil {
			return fmt.Errorf("%s: %w", &it, err)
		}
		if sight.Object == nil {
			continue
		}
		if namespace := installedIn(sight.Object, kind); record.Namespace == r.Namespace && namespace == "" || namespace == r.Namespace {
			return fmt.Errorf("the Helm configuration finds no record, but there is the %s; check its driver and namespace", &it)
		}
		cleared[record.Namespace] = true
	}
	return nil
}

// installedIn returns the release's namespace from a record, or "" if that is corrupt.
func installedIn(record metav1.Object, kind string) string {
	text, _, _ := unstructured.NestedString(thing.Content(record), "data", "release")
	data, _ := base64.StdEncoding.DecodeString(text)
	if kind == "Secret" { // the API encodes what Helm has encoded
		data, _ = base64.StdEncoding.DecodeString(string(data))
	}
	var stored struct {
		Namespace string `json:"namespace"`
	}
	if unzipped, err := gzip.NewReader(bytes.NewReader(data)); err != nil || json.NewDecoder(unzipped).Decode(&stored) != nil {
		return ""
	}
	return stored.Namespace
}
