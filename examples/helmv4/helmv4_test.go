package helmv4

import (
	"context"
	"testing"

	"k8s.io/cli-runtime/pkg/genericclioptions"

	"github.com/gone/gone/helm/uninstall"
	"github.com/gone/gone/integration/helmtest"
	v4 "github.com/gone/gone/integration/helmtest/v4"
	"github.com/gone/gone/integration/plane"
)

var p plane.Plane

func TestMain(m *testing.M) { plane.Main(m, &p) }

func TestHelm(t *testing.T) {
	helmtest.Run(t, &p, func(t testing.TB, getter genericclioptions.RESTClientGetter, namespace, driver string) helmtest.Client {
		client, cfg := v4.Open(t, getter, namespace, driver)
		client.Uninstall = func(ctx context.Context, name string, opts uninstall.Options) (uninstall.Result, error) {
			return Uninstall(ctx, cfg, name, opts)
		}
		client.Exists = func(ctx context.Context, name string) (bool, error) { return Exists(ctx, cfg, name) }
		return client
	})
}
