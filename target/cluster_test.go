package target

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/flowcontrol"
)

func TestOnlyTheHostsRateLimitApplies(t *testing.T) {
	for want, config := range map[float32]rest.Config{0: {}, 7: {QPS: 7}, 9: {RateLimiter: flowcontrol.NewTokenBucketRateLimiter(9, 1)}} {
		config.Host = "http://127.0.0.1:1"
		cluster, err := NewCluster(&config)
		require.NoError(t, err)
		var got float32
		if limiter := cluster.rest.GetRateLimiter(); limiter != nil {
			got = limiter.QPS()
		}
		assert.Equal(t, want, got)
	}
}

type warnings []string

func (w *warnings) HandleWarningHeader(_ int, _, text string) { *w = append(*w, text) }

func TestServerWarningsGoOnlyToTheHostsOwnHandler(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Warning", `299 - "old"`) }))
	defer server.Close()
	var global, own warnings
	rest.SetDefaultWarningHandler(&global)
	defer rest.SetDefaultWarningHandler(rest.WarningLogger{})
	for _, handler := range []rest.WarningHandler{nil, &own} {
		cluster, err := NewCluster(&rest.Config{Host: server.URL, WarningHandler: handler})
		require.NoError(t, err)
		_, err = cluster.Target(Ref{APIVersion: "v1", Kind: "Node", Name: "n"}).Look(t.Context())
		require.ErrorIs(t, err, errForeignReply)
	}
	assert.Equal(t, []warnings{nil, {"old"}}, []warnings{global, own})
}

func TestCacheKeepsOnlyWhatLoaded(t *testing.T) {
	var c cache[string, int]
	loads := 0
	get := func(fresh bool, failure error) (int, error) {
		return c.get(context.Background(), "k", fresh, func() (int, error) {
			loads++
			return loads, failure
		})
	}
	_, err := get(false, errors.New("no"))
	require.Error(t, err)
	assert.Nil(t, c.last("k"))
	for _, step := range []struct {
		fresh bool
		want  int
	}{{false, 2}, {false, 2}, {true, 3}, {false, 3}} {
		got, err := get(step.fresh, nil)
		require.NoError(t, err)
		assert.Equal(t, step.want, got)
	}
}
