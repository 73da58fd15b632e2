package adopt

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Each Go snippet in the docs must be an excerpt of a file that is compiled.
func TestSnippetsAreCompiled(t *testing.T) {
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	var source strings.Builder
	pages, repository := map[string]string{}, os.DirFS("../..")
	require.NoError(t, fs.WalkDir(repository, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		if extension := path.Ext(name); err != nil || extension != ".go" && extension != ".md" {
			return err
		}
		text, err := fs.ReadFile(repository, name)
		if path.Ext(name) == ".md" {
			pages[name] = string(text)
		} else {
			source.WriteString(squeeze(string(text)))
		}
		return err
	}))

	snippets := 0
	for name, text := range pages {
		for _, m := range regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatch(text, -1) {
			snippets++
			if !strings.Contains(source.String(), squeeze(m[1])) {
				t.Errorf("%s has a snippet that is in no Go file:\n%s", name, m[1])
			}
		}
	}
	assert.Positive(t, snippets)
}
