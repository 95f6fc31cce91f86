package model_test

import (
	"archive/zip"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"math"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/kernfit/kernfit/internal/fields"
	"github.com/kernfit/kernfit/model"
)

// savedDir holds files of format version 1, which every later kernfit must read as it does now.
const savedDir = "testdata/v1/"

var add = flag.Bool("add", false, "write what "+savedDir+" lacks, and change nothing that it has")

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func (s sample) path() string { return savedDir + s.name + ".kf" }

// outputs returns the JSON of what m predicts at the rows that it has not seen.
func (s sample) outputs(t *testing.T, m model.Model) []byte {
	t.Helper()
	p, err := m.Predict(t.Context(), s.rows.Slice(trainingRows, allRows))
	must(t, err)
	outputs := map[string]any{}
	for field, v := range reflect.ValueOf(*p).Fields() {
		if !v.IsZero() {
			outputs[field.Name] = v.Interface()
		}
	}
	text, err := json.Marshal(outputs)
	must(t, err)
	return append(text, '\n')
}

// near compares JSON values. Its tolerance leaves room for float32 sums in another order.
func near(a, b any) bool {
	switch a := a.(type) {
	case float64:
		x, ok := b.(float64)
		return ok && math.Abs(a-x) <= 1e-4*(1+math.Abs(x))
	case []any:
		list, _ := b.([]any)
		return slices.EqualFunc(a, list, near)
	}
	return a == b
}

func TestSavedModelsPredictAsTheyDid(t *testing.T) {
	for _, s := range samples {
		t.Run(s.name, func(t *testing.T) {
			expected := savedDir + s.name + ".json"
			m, err := model.LoadFile(s.path())
			if *add && errors.Is(err, fs.ErrNotExist) {
				fitted, err := s.fit(t.Context(), s.rows.Slice(0, trainingRows))
				must(t, err)
				must(t, errors.Join(model.SaveFile(s.path(), fitted), os.WriteFile(expected, s.outputs(t, fitted), 0o666)))
				return
			}
			must(t, err)
			text, err := os.ReadFile(expected)
			var got, want map[string]any
			must(t, errors.Join(err, json.Unmarshal(text, &want), json.Unmarshal(s.outputs(t, m), &got)))
			for name := range want {
				if !near(got[name], want[name]) {
					t.Errorf("%s is %v, want %v", name, got[name], want[name])
				}
			}
		})
	}
}

func builtIn() map[string]reflect.Type {
	types := model.Registered()
	delete(types, "relative") // only tasks hold one
	for name, typ := range types {
		if strings.Contains(typ.String(), "model_test.") {
			delete(types, name)
		}
	}
	return types
}

func TestEveryRegisteredTypeIsInASavedModel(t *testing.T) {
	var manifests strings.Builder
	for _, s := range samples {
		archive, err := zip.OpenReader(s.path())
		must(t, err)
		text, err := fs.ReadFile(archive, "manifest.json")
		must(t, errors.Join(err, archive.Close()))
		manifests.Write(text)
	}
	for name := range builtIn() {
		if !strings.Contains(manifests.String(), fmt.Sprintf(`"@type": %q`, name)) {
			t.Errorf("no saved model holds a %q: give it a line in samples, and run go test ./model -add", name)
		}
	}
}

// layout lists the path and the kind of each value that a file can hold under a type.
func layout(t *testing.T, path string, typ reflect.Type, outer []reflect.Type) (lines []string) {
	switch kind := typ.Kind(); {
	case slices.Contains(outer, typ):
		return []string{path + " again"}
	case kind == reflect.Pointer:
		return layout(t, path, typ.Elem(), outer)
	case kind == reflect.Slice || kind == reflect.Array:
		return layout(t, path+"[]", typ.Elem(), outer)
	case kind == reflect.Map:
		return layout(t, path+"{}", typ.Elem(), outer)
	case kind != reflect.Struct || len(fields.Of(typ)) == 0:
		return []string{path + " " + kind.String()}
	}
	for _, f := range fields.Of(typ) {
		if f.Tag.Get("json") == "" {
			t.Errorf("%v.%s needs a json tag, or a new name in Go would change the format", typ, f.Name)
		}
		lines = append(lines, layout(t, path+"."+f.Key, f.Type, append(outer, typ))...)
	}
	return lines
}

// A file leaves out the fields that are zero, so the saved models alone would not show every change.
func TestNoFieldIsRenamedOrRetyped(t *testing.T) {
	var now []string
	for name, typ := range builtIn() {
		now = append(now, layout(t, name, typ, nil)...)
	}
	text, err := os.ReadFile(savedDir + "fields.txt")
	if !*add {
		must(t, err)
	}
	for line := range strings.Lines(string(text)) {
		if line = strings.TrimSpace(line); !slices.Contains(now, line) {
			t.Errorf("files may hold %s, which is gone", line)
		}
	}
	if slices.Sort(now); *add && !t.Failed() {
		must(t, os.WriteFile(savedDir+"fields.txt", []byte(strings.Join(now, "\n")+"\n"), 0o666))
	}
}
