package integration

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/gone/gone"
	"github.com/gone/gone/integration/plane"
	"github.com/gone/gone/notfound"
)

// handWritten is a delete-and-wait that is right, apart from what it is given.
func handWritten(isGone func(error) bool, checksUID bool) plane.DeleteFunc {
	return func(ctx context.Context, config *rest.Config, obj plane.Object) error {
		client, opts := plane.Resource(dynamic.NewForConfigOrDie(config), obj), metav1.DeleteOptions{}
		if checksUID {
			opts.Preconditions = metav1.NewUIDPreconditions(string(obj.GetUID()))
		}
		if err := client.Delete(ctx, obj.GetName(), opts); isGone(err) || apierrors.IsConflict(err) {
			return nil
		} else if err != nil {
			return err
		}
		return wait.PollUntilContextCancel(ctx, 50*time.Millisecond, true, func(ctx context.Context) (bool, error) {
			live, err := client.Get(ctx, obj.GetName(), metav1.GetOptions{})
			return err != nil || checksUID && live.GetUID() != obj.GetUID(), notfound.Ignore(err)
		})
	}
}

func TestScenariosCatchHandWrittenDeletes(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		remove plane.DeleteFunc
		fails  []string
	}{
		"none of the mistakes": {handWritten(notfound.Is, true), nil},
		"404 is an error":      {handWritten(func(error) bool { return false }, true), []string{"already gone", "gone just before", "lost reply"}},
		"any 404 is success":   {handWritten(apierrors.IsNotFound, true), []string{"proxy 404"}},
		"matches the text":     {handWritten(func(err error) bool { return err != nil && strings.Contains(err.Error(), "not found") }, true), []string{"server error"}},
		"no UID check":         {handWritten(notfound.Is, false), []string{"replaced before", "replaced just before", "replaced while waiting"}},
		"no wait": {func(ctx context.Context, config *rest.Config, obj plane.Object) error {
			return errOf(gone.Delete(ctx, reaches["Cluster"](t, config, obj), gone.Options{NoWait: true}))
		}, []string{"finalizer", "silent watch", "replaced while waiting", "forbidden while waiting"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			failed := p.Scenarios(t, nil, tc.remove)
			// A poll can fall between the removal and the replacement, and so be lucky.
			assert.Subset(t, tc.fails, failed)
			assert.Subset(t, append(failed, "replaced while waiting"), tc.fails)
		})
	}
}

func TestScenariosPassForOurs(t *testing.T) {
	eachReach(t, func(t *testing.T, _ string, to reach) {
		require.Empty(t, p.Scenarios(t, nil, func(ctx context.Context, config *rest.Config, obj plane.Object) error {
			return errOf(gone.Delete(ctx, to(t, config, obj), gone.Options{}))
		}))
	})
}
