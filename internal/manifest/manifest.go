// Package manifest reads the identities of the objects in a stream of
// Kubernetes manifests. Its errors never quote the stream, which may hold Secrets.
package manifest

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"strconv"
	"strings"

	goyaml "go.yaml.in/yaml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/yaml"
)

const (
	maxBytes = 64 << 20
	maxDepth = 8 // of Lists within Lists
)

// An Object is as much of a manifest as is needed to delete it.
type Object struct {
	// Name is empty if the server was to generate it.
	APIVersion, Kind, Namespace, Name string
	UID                               types.UID
	// Annotations include those of an enclosing List.
	Annotations map[string]string
	// Position says where in the stream the object is.
	Position string
}

// Read returns the objects in r, with Lists flattened.
func Read(r io.Reader) ([]Object, error) {
	if r == nil {
		return nil, errors.New("the manifest reader is nil")
	}
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxBytes+1))
	if err != nil {
		return nil, fmt.Errorf("cannot read the manifest: %w", err)
	}
	if len(text) > maxBytes {
		return nil, fmt.Errorf("the manifest is larger than %d MiB", maxBytes>>20)
	}
	// Files that were joined with cat have a BOM in the middle.
	clean := strings.NewReplacer("\r\n", "\n", "\r", "\n", "\ufeff", "").Replace(string(text))
	// The YAML decoder stops at an end marker, and would drop what follows.
	if strings.Contains(clean, "\n...") {
		clean = documentEnd.ReplaceAllString(clean, "---$1")
	}

	var objects []Object
	documents := yaml.NewYAMLReader(bufio.NewReader(strings.NewReader(clean)))
	for line := 1; ; {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return objects, nil
		}
		if err != nil {
			return nil, fmt.Errorf("the document at line %d: a --- has text after it on the same line", line)
		}
		if objects, err = appendDocument(objects, document, line); err != nil {
			return nil, err
		}
		line += bytes.Count(document, []byte("\n")) + 1
	}
}

// appendDocument reads one YAML document, or a run of JSON ones.
func appendDocument(objects []Object, document []byte, line int) ([]Object, error) {
	skipped := preamble.Find(document) // it would hide a run of JSON values
	document, line = document[len(skipped):], line+bytes.Count(skipped, []byte("\n"))
	decoder := yaml.NewYAMLOrJSONDecoder(bytes.NewReader(document), 512)
	for n := 1; ; n++ {
		position := "the document at line " + strconv.Itoa(line)
		if n > 1 {
			position += ", value " + strconv.Itoa(n)
		}
		var raw json.RawMessage
		err := decoder.Decode(&raw)
		if errors.Is(err, io.EOF) && n == 2 && hasTrailingValue(document) {
			return nil, fmt.Errorf("%s: a --- is missing before it", position)
		}
		if errors.Is(err, io.EOF) {
			return objects, nil
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %s", position, syntaxProblem(err, line))
		}
		if len(raw) == 0 || string(raw) == "null" {
			continue
		}
		if objects, err = appendObject(objects, raw, Object{Position: position}, 0); err != nil {
			return nil, err
		}
	}
}

var (
	documentEnd = regexp.MustCompile(`(?m)^\.\.\.([ \t].*|)$`)
	preamble    = regexp.MustCompile(`^(?:(?:---)?[ \t]*(?:[#%].*)?\n)*`)
)

// hasTrailingValue reports whether something follows a YAML value in braces.
// The decoder ignores it.
func hasTrailingValue(document []byte) bool {
	if !yaml.IsJSONBuffer(document) || json.Valid(document) {
		return false
	}
	decoder := goyaml.NewDecoder(bytes.NewReader(document))
	return decoder.Decode(&struct{}{}) == nil && !errors.Is(decoder.Decode(&struct{}{}), io.EOF)
}

// yamlProblem matches the YAML scanner's messages, which are fixed strings.
var yamlProblem = regexp.MustCompile(`^error converting YAML to JSON: yaml: line (\d+): ([^\n]+)$`)

func syntaxProblem(err error, firstLine int) string {
	if m := yamlProblem.FindStringSubmatch(err.Error()); m != nil {
		line, _ := strconv.Atoi(m[1])
		return fmt.Sprintf("bad YAML near line %d: %s", firstLine+line-1, m[2])
	}
	return "it is not valid YAML or JSON"
}

// appendObject reads an object or a List. o holds what it inherits.
func appendObject(objects []Object, raw []byte, o Object, depth int) ([]Object, error) {
	var head struct {
		APIVersion string `json:"apiVersion"`
		Kind       string `json:"kind"`
		Metadata   struct {
			GenerateName string         `json:"generateName"`
			Name         string         `json:"name"`
			Namespace    string         `json:"namespace"`
			UID          types.UID      `json:"uid"`
			Annotations  map[string]any `json:"annotations"`
		} `json:"metadata"`
		Items json.RawMessage `json:"items"`
	}
	if err := utiljson.Unmarshal(raw, &head); err != nil {
		var wrong *json.UnmarshalTypeError
		if errors.As(err, &wrong) && wrong.Field != "" {
			return nil, fmt.Errorf("%s: %s has the wrong type; quote a name that YAML reads as a number or a boolean", o.Position, wrong.Field)
		}
		return nil, fmt.Errorf("%s: it is not a Kubernetes object", o.Position)
	}
	if head.Kind != "" || head.APIVersion != "" {
		o.APIVersion, o.Kind = head.APIVersion, head.Kind
	}
	o.Namespace, o.Name, o.UID = head.Metadata.Namespace, head.Metadata.Name, head.Metadata.UID
	if len(head.Metadata.Annotations) > 0 {
		inherited := o.Annotations
		o.Annotations = map[string]string{}
		maps.Copy(o.Annotations, inherited)
		for key, value := range head.Metadata.Annotations {
			o.Annotations[key], _ = value.(string)
		}
	}

	if itemKind, ok := strings.CutSuffix(o.Kind, "List"); ok && (itemKind == "" || head.Items != nil) {
		o.Kind = itemKind
		return appendItems(objects, head.Items, o, depth)
	}
	for _, field := range [][2]string{{"kind", o.Kind}, {"apiVersion", o.APIVersion}, {"metadata.name", o.Name + head.Metadata.GenerateName}} {
		if field[1] == "" {
			return nil, fmt.Errorf("%s: it has no %s", o.Position, field[0])
		}
	}
	return append(objects, o), nil
}

func appendItems(objects []Object, raw []byte, list Object, depth int) ([]Object, error) {
	var items []json.RawMessage
	if raw != nil && json.Unmarshal(raw, &items) != nil {
		return nil, fmt.Errorf("%s: its items are not a list", list.Position)
	}
	if depth >= maxDepth {
		return nil, fmt.Errorf("%s: Lists are nested more than %d deep", list.Position, maxDepth)
	}
	for i, item := range items {
		if string(item) == "null" {
			continue
		}
		o := list
		o.Position += ", item " + strconv.Itoa(i+1)
		var err error
		if objects, err = appendObject(objects, item, o, depth+1); err != nil {
			return nil, err
		}
	}
	return objects, nil
}
