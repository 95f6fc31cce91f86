package model

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/fields"
)

// The keys that the manifest adds to those of the model's own fields.
const (
	typeKey  = "@type"  // the registered name of a value behind an interface
	valueKey = "@value" // such a value, where it is not a struct
	arrayKey = "@array" // the name of a .npy file
	bytesKey = "@bytes" // base64 of a string that is not UTF-8
)

const (
	// maxDepth is far above the nesting of any real model, and stops a cycle of pointers.
	maxDepth = 200
	// maxInlineStrings keeps class and column names readable, and vocabularies fast.
	maxInlineStrings = 256
)

var matrixType = reflect.TypeFor[data.Matrix]()

type object = map[string]any

// A place is a position in a model. Its path names the arrays there.
type place struct {
	path  string
	depth int
}

func (p place) at(key string) place {
	return place{strings.TrimPrefix(p.path+"."+key, "."), p.depth + 1}
}

// inside is the place behind a pointer or an interface.
func (p place) inside() place { return place{p.path, p.depth + 1} }

func (p place) String() string { return cmp.Or(p.path, "the model") }

// An encoder turns a value into a tree of JSON values, and a list of arrays that the tree refers to.
type encoder struct{ arrays []entry }

func (e *encoder) encode(v reflect.Value, p place) (any, error) {
	switch kind := v.Kind(); {
	case p.depth > maxDepth:
		return nil, fmt.Errorf("its parts are nested more than %d deep, or contain themselves", maxDepth)
	case isNil(v):
		return nil, nil
	case kind == reflect.Bool:
		return v.Bool(), nil
	case v.CanInt():
		return v.Int(), nil
	case v.CanUint():
		return v.Uint(), nil
	case v.CanFloat() && (math.IsInf(v.Float(), 0) || math.IsNaN(v.Float())):
		return fmt.Sprint(v.Float()), nil
	case v.CanFloat():
		return v.Float(), nil
	case kind == reflect.String && !utf8.ValidString(v.String()):
		return object{bytesKey: []byte(v.String())}, nil
	case kind == reflect.String:
		return v.String(), nil
	case kind == reflect.Pointer:
		return e.encode(v.Elem(), p.inside())
	case kind == reflect.Interface:
		return e.named(v, p)
	case kind == reflect.Slice || kind == reflect.Array:
		return e.list(v, p)
	case kind == reflect.Map:
		return e.mapping(v, p)
	case v.Type() == matrixType:
		return e.matrix(new(v.Interface().(data.Matrix)), p)
	case kind == reflect.Struct:
		return e.structure(v, p)
	}
	return nil, unsavable(v.Type(), p)
}

func unsavable(t reflect.Type, p place) error {
	return fmt.Errorf("%v is a %v, which a file cannot hold; use a struct that keeps its state in exported fields, and name it with model.Register", p, t)
}

func isNil(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface, reflect.Slice, reflect.Map, reflect.Func:
		return v.IsNil()
	}
	return false
}

func (e *encoder) named(holder reflect.Value, p place) (any, error) {
	v := holder.Elem()
	name, known := registry.names.Load(v.Type())
	if !known && v.Kind() == reflect.Pointer && v.Type().Elem().Implements(holder.Type()) {
		name, known = registry.names.Load(v.Type().Elem())
	}
	switch {
	case isNil(v):
		return nil, fmt.Errorf("%v is a nil %v", p, v.Type())
	case v.Kind() == reflect.Func:
		return nil, unsavable(v.Type(), p)
	case !known:
		return nil, fmt.Errorf(`%v is a %v, which has no name in model files; call model.Register("a name", %s{}) before saving and before loading`,
			p, v.Type(), strings.Replace(v.Type().String(), "*", "&", 1))
	}
	tree, err := e.encode(v, p.inside())
	if err != nil {
		return nil, err
	}
	if reflect.Indirect(v).Kind() != reflect.Struct {
		tree = object{valueKey: tree}
	}
	tree.(object)[typeKey] = name
	return tree, nil
}

func (e *encoder) structure(v reflect.Value, p place) (any, error) {
	list := fields.Of(v.Type())
	if len(list) == 0 && !v.IsZero() { // its state would be lost without a word
		return nil, unsavable(v.Type(), p)
	}
	tree := make(object, len(list))
	for _, f := range list {
		if _, taken := tree[f.Key]; taken {
			return nil, fmt.Errorf("%v has two fields called %s", v.Type(), f.Key)
		}
		if field := f.In(v); !omitted(field) {
			var err error
			if tree[f.Key], err = e.encode(field, p.at(f.Key)); err != nil {
				return nil, err
			}
		}
	}
	return tree, nil
}

// omitted reports whether loading gives a field this very value when the manifest lacks it.
func omitted(v reflect.Value) bool {
	if v.CanFloat() {
		return math.Float64bits(v.Float()) == 0
	}
	return v.Kind() != reflect.Struct && v.Kind() != reflect.Array && v.IsZero()
}

func (e *encoder) list(v reflect.Value, p place) (any, error) {
	switch elem := v.Type().Elem(); {
	case v.Kind() == reflect.Array:
	case isCell(elem):
		return e.array(v, p, v.Len()), nil
	case elem.Kind() == reflect.String && v.Len() > maxInlineStrings:
		packed := packedStrings{Ends: make([]int, v.Len())}
		for i := range packed.Ends {
			packed.Text = append(packed.Text, v.Index(i).String()...)
			packed.Ends[i] = len(packed.Text)
		}
		return e.encode(reflect.ValueOf(packed), p)
	case isRecord(elem) && v.Len() > maxInlineStrings:
		return e.records(v, p)
	}
	items := make([]any, v.Len())
	for i := range items {
		var err error
		if items[i], err = e.encode(v.Index(i), p.at(strconv.Itoa(i))); err != nil {
			return nil, err
		}
	}
	return items, nil
}

// isRecord reports whether t is a struct of strings, as a [data.Column] is.
func isRecord(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && len(fields.Of(t)) > 0 &&
		!slices.ContainsFunc(fields.Of(t), func(f fields.Field) bool { return f.Type.Kind() != reflect.String })
}

// records writes a list for each field.
func (e *encoder) records(v reflect.Value, p place) (_ any, err error) {
	tree := object{}
	for _, f := range fields.Of(v.Type().Elem()) {
		cells := make([]string, v.Len())
		for i := range cells {
			cells[i] = f.In(v.Index(i)).String()
		}
		if tree[f.Key], err = e.encode(reflect.ValueOf(cells), p.at(f.Key)); err != nil {
			return nil, err
		}
	}
	return tree, nil
}

// packedStrings is a long list of strings. String i ends at Text[Ends[i]], where the next begins.
type packedStrings struct {
	Text []byte `json:"text"`
	Ends []int  `json:"ends"`
}

func (e *encoder) array(slice reflect.Value, p place, shape ...int) object {
	name := cmp.Or(p.path, "model")
	e.arrays = append(e.arrays, npyEntry(name, slice, shape...))
	return object{arrayKey: name}
}

// mapping writes sorted keys and their values as two lists, so that large maps become arrays.
func (e *encoder) mapping(v reflect.Value, p place) (any, error) {
	keys := v.MapKeys()
	switch key := reflect.Zero(v.Type().Key()); {
	case key.Kind() == reflect.String:
		slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
	case key.CanInt():
		slices.SortFunc(keys, func(a, b reflect.Value) int { return cmp.Compare(a.Int(), b.Int()) })
	case key.CanUint():
		slices.SortFunc(keys, func(a, b reflect.Value) int { return cmp.Compare(a.Uint(), b.Uint()) })
	default:
		return nil, fmt.Errorf("%v is a %v; a map needs strings or whole numbers as keys", p, v.Type())
	}
	pairs := newPairs(v.Type())
	for _, list := range pairs.Fields() {
		list.Grow(len(keys))
		list.SetLen(len(keys))
	}
	for i, key := range keys {
		pairs.Field(0).Index(i).Set(key)
		pairs.Field(1).Index(i).Set(v.MapIndex(key))
	}
	return e.encode(pairs, p.inside())
}

// newPairs returns an empty struct{Keys []K; Values []V} for the type map[K]V.
func newPairs(t reflect.Type) reflect.Value {
	return reflect.New(reflect.StructOf([]reflect.StructField{
		{Name: "Keys", Type: reflect.SliceOf(t.Key())},
		{Name: "Values", Type: reflect.SliceOf(t.Elem())},
	})).Elem()
}

// sparseRows has the names that SciPy gives to compressed sparse rows.
type sparseRows struct {
	Columns int32     `json:"columns"`
	Indptr  []int     `json:"indptr"`
	Indices []int32   `json:"indices"`
	Data    []float64 `json:"data"`
}

func (e *encoder) matrix(m *data.Matrix, p place) (any, error) {
	starts, index, values := m.Arrays()
	switch {
	case !m.IsSparse():
		return e.array(reflect.ValueOf(values), p, m.Len(), m.Width()), nil
	case m.Width() > math.MaxInt32:
		return nil, fmt.Errorf("%v has more than %d columns", p, math.MaxInt32)
	}
	return e.encode(reflect.ValueOf(sparseRows{int32(m.Width()), starts, index, values}), p)
}
