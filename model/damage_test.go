package model_test

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"maps"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/model"
)

// parts returns the entries of a sample's file.
func (s sample) parts(tb testing.TB) map[string]string {
	file, err := os.ReadFile(s.path())
	must(tb, err)
	return entries(tb, file)
}

// places returns a function for each value in a tree of JSON, which replaces that value.
func places(tree any) (setters []func(any)) {
	switch tree := tree.(type) {
	case []any:
		for i, item := range tree {
			setters = append(append(setters, func(v any) { tree[i] = v }), places(item)...)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(tree)) {
			setters = append(append(setters, func(v any) { tree[key] = v }), places(tree[key])...)
		}
	}
	return setters
}

func withValue(tb testing.TB, manifest string, place int, value string) string {
	var tree any
	must(tb, json.Unmarshal([]byte(manifest), &tree))
	setters := places(tree)
	setters[place%len(setters)](json.RawMessage(value))
	text, err := json.Marshal(tree)
	must(tb, err)
	return string(text)
}

// withCell overwrites eight bytes of an array, counting from its end.
func withCell(array string, place int, bits uint64) string {
	end := len(array) - 8*(place%(len(array)/8))
	return array[:end-8] + string(binary.LittleEndian.AppendUint64(nil, bits)) + array[end:]
}

// refusedOrSound fails unless the parts are refused as bad input, or make a model that answers with numbers.
func (s sample) refusedOrSound(t *testing.T, parts map[string]string) {
	m, err := model.Load(bytes.NewReader(zipped(parts, zip.Store)))
	if err == nil {
		_, _ = kernfit.Spec(m), m.Summary()
		var p *model.Prediction
		if p, err = m.Predict(t.Context(), s.rows.Slice(trainingRows, allRows).WithTarget(nil)); err == nil {
			numbers := slices.Concat(p.Score, p.ClassScores, p.Probabilities, p.Value, p.SD, p.FunctionSD, p.Lower, p.Upper, p.LogDensity)
			if slices.ContainsFunc(numbers, math.IsNaN) || slices.ContainsFunc(p.Class, func(k int) bool { return k < 0 || k >= len(p.Classes) }) {
				t.Errorf("%s predicts %+v", s.name, p)
			}
		}
	}
	if err != nil && !errors.Is(err, data.ErrInvalid) {
		t.Errorf("%s: %v is not an error of the input", s.name, err)
	}
}

// FuzzSavedModels changes one value of the manifest, or else one cell of an array, and keeps the checksums right.
func FuzzSavedModels(f *testing.F) {
	for k := range samples {
		f.Add(uint8(k), uint16(7*k), "-1", 0.0)
		f.Add(uint8(k), uint16(k), "", math.NaN())
	}
	f.Fuzz(func(t *testing.T, which uint8, place uint16, value string, cell float64) {
		s := samples[int(which)%len(samples)]
		parts := s.parts(t)
		names := slices.Sorted(maps.Keys(parts))
		if name := names[int(place)%len(names)]; json.Valid([]byte(value)) {
			parts["manifest.json"] = withValue(t, parts["manifest.json"], int(place), value)
		} else {
			parts[name] = withCell(parts[name], int(place)/len(names), math.Float64bits(cell))
		}
		s.refusedOrSound(t, parts)
	})
}

func TestNothingThatALaterVersionAddsIsPassedOver(t *testing.T) {
	// Any object may get a field, and each of these fields a new word.
	site, tried := regexp.MustCompile(`\{\n|"(kind|numbering|window|loss|mean)": "`), map[string]bool{}
	for _, s := range samples {
		parts := s.parts(t)
		manifest := parts["manifest.json"]
		for _, at := range site.FindAllStringIndex(manifest, -1) {
			line := manifest[strings.LastIndexByte(manifest[:at[0]], '\n')+1 : at[1]]
			if tried[line] {
				continue
			}
			tried[line] = true
			later := "later-"
			if strings.HasSuffix(line, "\n") {
				later = `"later": 1,`
			}
			parts["manifest.json"] = manifest[:at[1]] + later + manifest[at[1]:]
			if _, err := model.Load(bytes.NewReader(zipped(parts, zip.Store))); !errors.Is(err, data.ErrInvalid) || !strings.Contains(err.Error(), "later") {
				t.Errorf("%s: with %s after %q, got %v", s.name, later, line, err)
			}
		}
	}
}
