package helm

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/kube"
	"helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/storage"
	"helm.sh/helm/v3/pkg/storage/driver"
)

// runHooks has Helm uninstall a stand-in for rel that lives in memory, and has
// no objects and only one event's hooks. So weights, delete policies and logs
// are Helm's own code.
func runHooks(ctx context.Context, cfg *action.Configuration, rel *release.Release, event release.HookEvent, timeout time.Duration) error {
	if cfg.KubeClient == nil {
		return errors.New("the Helm configuration has no KubeClient")
	}
	standIn := &release.Release{Name: rel.Name, Namespace: rel.Namespace, Version: 1, Info: &release.Info{Status: release.StatusDeployed}}
	for _, hook := range rel.Hooks {
		if slices.Contains(hook.Events, event) {
			only := *hook
			only.Events = []release.HookEvent{event}
			standIn.Hooks = append(standIn.Hooks, &only)
			defer func() { hook.LastRun = only.LastRun }()
		}
	}

	scratch := &action.Configuration{
		RESTClientGetter: cfg.RESTClientGetter, KubeClient: cfg.KubeClient, Releases: storage.Init(driver.NewMemory()),
		Log: func(string, ...any) {}, HookOutputFunc: cfg.HookOutputFunc,
	}
	if scratch.HookOutputFunc == nil {
		scratch.HookOutputFunc = func(_, _, _ string) io.Writer { return io.Discard }
	}
	if host, ok := cfg.KubeClient.(*kube.Client); ok {
		// A hook without a namespace belongs in the release's, not the kubeconfig's.
		scratch.KubeClient = &hookClient{Client: &kube.Client{Factory: host.Factory, Log: scratch.Log, Namespace: rel.Namespace}, ctx: ctx}
	}
	if err := scratch.Releases.Create(standIn); err != nil {
		return err
	}
	run := action.NewUninstall(scratch)
	run.Timeout, run.KeepHistory = timeout, true
	_, err := run.Run(rel.Name)
	if err != nil && event == release.HookPostDelete {
		// Helm has flattened the cause, under a claim that is untrue here.
		return errors.New(strings.TrimPrefix(err.Error(), "uninstallation completed with 1 error(s): "))
	}
	return err
}
