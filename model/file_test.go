package model_test

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"
	"testing/iotest"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
)

// specimen has a field of each shape that the file can hold.
type specimen struct {
	embedded
	Number    float64
	Special   [4]float32
	Seed      uint64
	Zero      *float64
	Text      string
	Floats    []float64 `json:"alpha"`
	Flags     []bool
	Tasks     []model.Task
	Nested    [][]int32
	Words     []string
	Columns   []data.Column
	Positions map[string]int
	ByNumber  map[int][]string
	Dense     *data.Matrix
	Rows      *data.Set
	Kernels   []kernel.Kernel
	Inner     model.Model
	Skipped   int `json:"-"`
	checked   bool
}

type embedded struct{ Depth int8 }

type constantKernel float64

func (c constantKernel) Eval(_, _ data.Row) float64 { return float64(c) }

func (*specimen) Estimator() model.Estimator { return nil }
func (*specimen) Summary() model.Summary     { return model.Summary{} }
func (s *specimen) Predict(context.Context, *data.Set, ...model.Extra) (*model.Prediction, error) {
	return &model.Prediction{Value: s.Floats}, nil
}

func (s *specimen) Check() error {
	if inner, ok := s.Inner.(*specimen); ok && !inner.checked {
		return errors.New("checked before its part")
	}
	if s.Depth < 0 {
		return fmt.Errorf("depth is %d, and the first word %s", s.Depth, s.Words[0])
	}
	s.checked = true
	return nil
}

func init() {
	model.Register("test.specimen", &specimen{})
	model.Register("test.constant", constantKernel(0))
}

func fullSpecimen() *specimen {
	dense, _ := data.NewDense(2, 3, []float64{1, 2, 3, 4, 5, 6})
	sparse, _ := data.NewSparse(1e6, []int{0, 2, 2, 3}, []int32{0, 999999, 7}, []float64{1, -2, 0.1})
	s := &specimen{
		embedded: embedded{3}, Number: 0.1 + 1e-17, Special: [4]float32{float32(math.Inf(1)), float32(math.Inf(-1)), 0.1},
		Seed: math.MaxUint64, Zero: new(0.0), Text: "caf\xe9 <b>", Floats: []float64{math.Pi, 5e-324}, Flags: []bool{true, false},
		Tasks: []model.Task{model.Novelty}, Nested: [][]int32{{1}, nil, {}}, Positions: map[string]int{},
		ByNumber: map[int][]string{-1: {"a"}, 2: {}}, Dense: dense,
		Rows:    &data.Set{X: sparse, IDs: []int{4, 8, 9}, Target: &data.Target{Labels: []string{"é", "\xff", ""}}},
		Kernels: []kernel.Kernel{kernel.Rescale{Kernel: kernel.Poly{Offset: new(0.0)}, Factor: []float64{2}}, nil, constantKernel(2)},
		Inner:   &specimen{checked: true}, checked: true,
	}
	for i := range 300 {
		word := "w\x80" + strconv.Itoa(i)
		s.Words, s.Positions[word] = append(s.Words, word), i
		s.Columns = append(s.Columns, data.Column{Name: word, Kind: []data.Kind{data.Number, data.Term}[i%2]})
	}
	return s
}

func saved(tb testing.TB, m model.Model) []byte {
	tb.Helper()
	var file bytes.Buffer
	if err := model.Save(&file, m); err != nil {
		tb.Fatal(err)
	}
	return file.Bytes()
}

// entries returns the content of each file of a zip.
func entries(tb testing.TB, file []byte) map[string]string {
	tb.Helper()
	archive, err := zip.NewReader(bytes.NewReader(file), int64(len(file)))
	must(tb, err)
	parts := map[string]string{}
	for _, f := range archive.File {
		content, err := fs.ReadFile(archive, f.Name)
		must(tb, err)
		parts[f.Name] = string(content)
	}
	return parts
}

// zipped packs the parts that are not empty, by a method of package zip.
func zipped(parts map[string]string, method uint16) []byte {
	var out bytes.Buffer
	packer := zip.NewWriter(&out)
	for name, content := range parts {
		if content != "" {
			w, _ := packer.CreateHeader(&zip.FileHeader{Name: name, Method: method})
			_, _ = io.WriteString(w, content)
		}
	}
	_ = packer.Close() // a buffer cannot fail
	return out.Bytes()
}

func ExampleSave() {
	model.Register("test.specimen", &specimen{}) // once, usually in an init function
	var file bytes.Buffer
	if err := model.Save(&file, &specimen{Floats: []float64{0.5, math.Inf(1)}}); err != nil {
		log.Fatal(err)
	}
	m, err := model.Load(&file)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(m.(*specimen).Floats)
	// Output: [0.5 +Inf]
}

func TestEveryShapeOfFieldSurvivesEveryWayOfLoading(t *testing.T) {
	want, path := fullSpecimen(), filepath.Join(t.TempDir(), "m.kf")
	file := saved(t, want)
	if err := model.SaveFile(path, want); err != nil {
		t.Fatal(err)
	}
	for name, load := range map[string]func() (model.Model, error){
		"path":   func() (model.Model, error) { return model.LoadFile(path) },
		"reader": func() (model.Model, error) { return model.Load(iotest.OneByteReader(bytes.NewReader(file))) },
		"fs":     func() (model.Model, error) { return model.LoadFS(fstest.MapFS{"m": {Data: file}}, "m") },
		"deflated": func() (model.Model, error) {
			return model.Load(bytes.NewReader(zipped(entries(t, file), zip.Deflate)))
		},
	} {
		got, err := load()
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%s: got %+v, %v", name, got, err)
		}
		if !bytes.Equal(saved(t, got), file) {
			t.Errorf("%s: the same model gave other bytes", name)
		}
	}
}

func TestEachOfManyColumnsIsChecked(t *testing.T) {
	s := fullSpecimen()
	s.Columns[299].Kind = "colour"
	if _, err := model.Load(bytes.NewReader(saved(t, s))); !errors.Is(err, data.ErrInvalid) || !strings.Contains(err.Error(), "colour") {
		t.Errorf("an unknown kind of column gives %v", err)
	}
}

func TestNaNAndNegativeZeroSurvive(t *testing.T) {
	for _, x := range []float64{math.NaN(), math.Copysign(0, -1)} {
		m, err := model.Load(bytes.NewReader(saved(t, &specimen{Number: x, Floats: []float64{x}})))
		if err != nil {
			t.Fatal(err)
		}
		if s := m.(*specimen); math.Float64bits(s.Number) != math.Float64bits(x) || math.Float64bits(s.Floats[0]) != math.Float64bits(x) {
			t.Errorf("%v became %v and %v", x, s.Number, s.Floats[0])
		}
	}
}

func TestAViewSavesOnlyItsRows(t *testing.T) {
	m, err := model.Load(bytes.NewReader(saved(t, &specimen{Dense: fullSpecimen().Dense.Subset([]int{1})})))
	if err != nil {
		t.Fatal(err)
	}
	if _, _, values := m.(*specimen).Dense.Arrays(); !reflect.DeepEqual(values, []float64{4, 5, 6}) {
		t.Errorf("got %v", values)
	}
}

func TestArraysFollowNumPysFormat(t *testing.T) {
	const header = "\x93NUMPY\x01\x00\x76\x00{'descr': '<f8', 'fortran_order': False, 'shape': (2,3,), }"
	want := fmt.Sprintf("%s%*s\n", header, 127-len(header), "") + "\x00\x00\x00\x00\x00\x00\xf0\x3f"
	if !strings.HasPrefix(entries(t, saved(t, fullSpecimen()))["dense.npy"], want) {
		t.Error("dense.npy is missing or starts with other bytes")
	}
}

type unnamedKernel struct{ kernel.Linear }

type secretKernel struct{ width float64 }

func (k secretKernel) Eval(_, _ data.Row) float64 { return k.width }

func TestWhatCannotBeSavedIsExplainedAndCostsNoFile(t *testing.T) {
	model.Register("test.secret", secretKernel{})
	loop := &specimen{}
	loop.Inner = loop
	holding := func(k kernel.Kernel) model.Model { return &specimen{Kernels: []kernel.Kernel{k}} }
	path := filepath.Join(t.TempDir(), "m.kf")
	if err := os.WriteFile(path, []byte("old"), 0o600); err != nil {
		t.Fatal(err)
	}
	for want, m := range map[string]model.Model{
		"kernels.0 is a kernel.Func, which a file cannot hold; use a struct": holding(kernel.Func(kernel.Linear{}.Eval)),
		`model.Register("a name", model_test.unnamedKernel{})`:               holding(unnamedKernel{}),
		"exported fields":    holding(secretKernel{2}),
		"contain themselves": loop,
		"is a nil":           (*specimen)(nil),
		"no model":           nil,
	} {
		err := model.SaveFile(path, m)
		if !errors.Is(err, data.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
		if old, _ := os.ReadFile(path); string(old) != "old" {
			t.Errorf("%s: the old file now holds %q", want, old)
		}
	}
}

func TestEveryCutAndEveryChangedByteIsNoticedOrHarmless(t *testing.T) {
	want := &specimen{Number: 1, Floats: []float64{1, 2}, Dense: fullSpecimen().Dense, checked: true}
	file := saved(t, want)
	for i := range file {
		if _, err := model.Load(bytes.NewReader(file[:i])); !errors.Is(err, data.ErrInvalid) {
			t.Fatalf("cut to %d bytes: %v", i, err)
		}
		for _, flip := range []byte{1, 8, 0x80} {
			changed := bytes.Clone(file)
			changed[i] ^= flip
			if got, err := model.Load(bytes.NewReader(changed)); !errors.Is(err, data.ErrInvalid) && !reflect.DeepEqual(got, want) {
				t.Fatalf("byte %d ^ %#x: got %+v, %v", i, flip, got, err)
			}
		}
	}
}

func TestABadFileIsNamedForWhatItIs(t *testing.T) {
	file := saved(t, fullSpecimen())
	replacing := func(old, replacement string) []byte {
		parts := entries(t, file)
		for name, content := range parts {
			parts[name] = strings.Replace(content, old, replacement, 1)
		}
		return zipped(parts, zip.Store)
	}
	setting := func(entry, replacement string) []byte {
		parts := entries(t, file)
		parts[entry] = replacement
		return zipped(parts, zip.Deflate)
	}
	const start, open = `{"format": "kernfit model", "version": 1, "model": `, `{"@type": "test.specimen", `
	for want, bad := range map[string][]byte{
		"is empty":                    {},
		"not a kernfit model file":    []byte("svm_type c_svc\n"),
		"has no manifest.json":        setting("manifest.json", ""),
		"of another kind":             setting("manifest.json", `{"version": "2.1"}`),
		"format version 2":            replacing(`"version": 1`, `"version": 2`),
		`holds a "test.other"`:        replacing("test.constant", "test.other"),
		`has a field "colour"`:        replacing(`"seed"`, `"colour"`),
		`holds "later.npy"`:           setting("later.npy", "x"),
		"more text after":             setting("manifest.json", start+open+`"depth": 1}}{}`),
		"is not a kernel.Kernel":      replacing("test.constant", "test.specimen"),
		"depth is not a int8":         replacing(`"depth": 3`, `"depth": 300`),
		"depth is -3":                 replacing(`"depth": 3`, `"depth": -3`),
		"do not fit together":         setting("manifest.json", start+open+`"depth": -1}}`),
		"alpha: its array is missing": setting("alpha.npy", ""),
		"dense: its array is missing": replacing(`"@array": "dense"`, `"@array": "alpha"`),
		"array of shape [9 3]":        replacing("(2,3,)", "(9,3,)"),
		"rows.x: sparse row 1":        replacing(`"columns": 1000000`, `"columns": 10`),
		"too tightly packed":          setting("alpha.npy", strings.Repeat("\x00", 9<<20)),
		"nested more than":            setting("manifest.json", start+strings.Repeat(open+`"inner": `, 300)+"null"+strings.Repeat("}", 301)),
	} {
		if _, err := model.Load(bytes.NewReader(bad)); !errors.Is(err, data.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// FuzzLoad also packs its input as a manifest and an array, to get past the checksums.
func FuzzLoad(f *testing.F) {
	seed := fullSpecimen()
	seed.Words, seed.Positions = nil, map[string]int{"a": 1}
	parts := entries(f, saved(f, seed))
	f.Add(saved(f, &specimen{Floats: []float64{1}}), parts["manifest.json"], parts["dense.npy"])
	f.Fuzz(func(t *testing.T, raw []byte, manifest, array string) {
		parts["manifest.json"], parts["dense.npy"] = manifest, array
		for _, file := range [][]byte{raw, zipped(parts, zip.Store)} {
			if m, err := model.Load(bytes.NewReader(file)); err == nil {
				saved(t, m)
			} else if !errors.Is(err, data.ErrInvalid) {
				t.Error(err)
			}
		}
	})
}

func BenchmarkFile(b *testing.B) {
	for _, rows := range []int{10, 100_000} {
		x, _ := data.NewDense(rows, 50, make([]float64, rows*50))
		m := &specimen{Rows: &data.Set{X: x, IDs: make([]int, rows)}, Floats: make([]float64, rows), Kernels: fullSpecimen().Kernels}
		path := filepath.Join(b.TempDir(), "m.kf")
		run := func(name string, step func() error) {
			b.Run(fmt.Sprintf("%s/%d", name, rows), func(b *testing.B) {
				b.SetBytes(int64(len(saved(b, m))))
				for b.Loop() {
					if err := step(); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
		run("replace", func() error { return model.SaveFile(path, m) })
		run("load", func() error { _, err := model.LoadFile(path); return err })
		run("create", func() error { return errors.Join(model.SaveFile(path+"2", m), os.Remove(path+"2")) })
	}
}
