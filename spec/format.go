package spec

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/multiclass"
	"github.com/kernfit/kernfit/pipeline"
	"github.com/kernfit/kernfit/tune"
)

// Format returns the spec of e, which [Parse] turns back into the same
// settings, to the last bit. A part that has no name, such as a Go function,
// is shown as its type in angle brackets, and does not parse.
func Format(e model.Estimator) string {
	n := write(reflect.ValueOf(&e).Elem())
	if n.form != call || n.text != searchName || len(n.items) != 1 || n.items[0].key != nil {
		return n.String()
	}
	// An outermost search with default settings is implied by its {…} or auto.
	if n.items[0].firstOpen() == nil {
		return (&node{form: choice, items: n.items}).String()
	}
	return n.items[0].String()
}

// FormatKernel is [Format] for a kernel.
func FormatKernel(k kernel.Kernel) string { return write(reflect.ValueOf(&k).Elem()).String() }

func write(v reflect.Value) *node {
	if !v.IsValid() {
		return &node{text: "<nil>"}
	}
	if v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface {
		return write(v.Elem())
	}
	switch value := v.Interface().(type) {
	case pipeline.Pipeline:
		return writePipeline(value)
	case []model.Estimator:
		return contract(writeEach(v))
	case multiclass.Weight:
		return writeClassWeight(value)
	case kernel.Kernel:
		if n := writeAlgebra(value); n != nil {
			return n
		}
	}
	if k := slices.IndexFunc(model.Definitions(), func(e model.Definition) bool { return e.Type == v.Type() }); k >= 0 {
		return writeCall(model.Definitions()[k].Name, v)
	}
	switch kind := v.Kind(); {
	case kindOf(v.Type()) != "":
	case v.CanFloat():
		return &node{text: formatNumber(v.Float())}
	case v.CanInt() && v.Int() == tune.Auto:
		return &node{text: autoWord}
	case v.CanInt(), v.CanUint():
		return &node{text: fmt.Sprintf("%d", v.Interface())}
	case kind == reflect.Bool:
		return &node{text: strconv.FormatBool(v.Bool())}
	case kind == reflect.String:
		return writeString(v.String())
	case kind == reflect.Slice:
		return &node{form: vector, items: writeEach(v)}
	case kind == reflect.Map:
		return writePairs(v)
	}
	return &node{text: "<" + v.Type().String() + ">"}
}

func writeEach(list reflect.Value) []*node {
	items := make([]*node, list.Len())
	for k := range items {
		items[k] = write(list.Index(k))
	}
	return items
}

func writePipeline(p pipeline.Pipeline) *node {
	last := write(reflect.ValueOf(p.Estimator))
	if len(p.Steps) == 0 {
		return last
	}
	return &node{form: pipe, items: append(writeEach(reflect.ValueOf(p.Steps)), last.stages()...)}
}

func writeCall(name string, settings reflect.Value) *node {
	n := &node{text: name}
	for k, f := range parameters(settings.Type()) {
		v := f.In(settings)
		if isLeftOut(v) {
			continue
		}
		item := bare(f.Key, write(v))
		if k > 0 || !wraps(settings.Type(), f) {
			item = item.withKey(&node{text: f.Key})
		}
		n.form, n.items = call, append(n.items, item)
	}
	return n
}

func isLeftOut(v reflect.Value) bool {
	if w, ok := reflect.TypeAssert[multiclass.Weight](v); ok {
		return !w.Balanced && len(w.Of) == 0
	}
	return v.IsZero() || (v.Kind() == reflect.Slice || v.Kind() == reflect.Map) && v.Len() == 0
}

func writePairs(m reflect.Value) *node {
	n := &node{form: vector}
	for key, value := range m.Seq2() {
		n.items = append(n.items, write(value).withKey(writeString(key.String())))
	}
	slices.SortFunc(n.items, func(a, b *node) int { return strings.Compare(a.key.text, b.key.text) })
	return n
}

func writeClassWeight(w multiclass.Weight) *node {
	n, balanced := writePairs(reflect.ValueOf(w.Of)), &node{text: balancedWord}
	switch {
	case w.Balanced && len(n.items) == 0:
		return balanced
	case w.Balanced:
		n.items = slices.Insert(n.items, 0, balanced)
	}
	return n
}

// writeString quotes only what would read as something else.
func writeString(s string) *node {
	n := &node{text: s}
	if s == "" || strings.ContainsFunc(s, endsWord) || !utf8.ValidString(s) || n.is(autoWord) || label(n) != s {
		n.form = quoted
	}
	return n
}

// formatNumber returns the fewest digits that read back as x.
func formatNumber(x float64) string {
	switch size := math.Abs(x); {
	case x == tune.Auto:
		return autoWord
	case size == 0 || size >= 1e-4 && size < 1e6:
		return strconv.FormatFloat(x, 'f', -1, 64)
	}
	return shorterNumber.Replace(strconv.FormatFloat(x, 'g', -1, 64))
}

var shorterNumber = strings.NewReplacer("e+0", "e", "e+", "e", "e-0", "e-", "+Inf", "inf", "Inf", "inf")
