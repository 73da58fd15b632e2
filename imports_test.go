package gone_test

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPackagesPayOnlyForWhatTheyUse(t *testing.T) {
	for pkg, forbidden := range map[string][]string{
		"./notfound":       {"k8s.io/client-go", "helm.sh", "k8s.io/api/"},
		"./ownership":      {"k8s.io/client-go", "helm.sh", "k8s.io/api/"},
		".":                {"helm.sh", "k8s.io/client-go/kubernetes"},
		"./ttl":            {"helm.sh"},
		"./gonetest":       {"helm.sh", "\ntesting\n"},
		"./helm/uninstall": {"helm.sh"},
	} {
		deps, err := exec.CommandContext(t.Context(), "go", "list", "-deps", pkg).Output()
		require.NoError(t, err)
		for _, path := range forbidden {
			assert.NotContains(t, string(deps), path, pkg)
		}
	}
}
