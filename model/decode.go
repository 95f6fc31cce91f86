package model

import (
	"archive/zip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/fields"
)

// A decoder undoes the work of an [encoder].
type decoder struct {
	// unread loses each array as it is read, so that a small file cannot fill memory with copies.
	unread map[string]*zip.File
}

// An unknownError is the result of a sound file that holds something this program lacks.
type unknownError struct{ error }

// decode sets v, which is addressable and zero, and checks it.
func (d decoder) decode(tree any, v reflect.Value, p place) (err error) {
	node, _ := tree.(object)
	for _, key := range []string{arrayKey, bytesKey, valueKey} {
		if _, found := node[key]; found && len(node) > 1 && node[typeKey] == nil { // these stand alone
			delete(node, key)
			return unknownField(node, p)
		}
	}
	switch kind := v.Kind(); {
	case p.depth > maxDepth:
		return fmt.Errorf("its parts are nested more than %d deep", maxDepth)
	case tree == nil && isNil(v):
		return nil
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return d.decode(tree, v.Elem(), p.inside())
	case kind == reflect.Interface && node != nil:
		return d.named(node, v, p)
	case kind == reflect.Slice || kind == reflect.Array:
		err = d.list(tree, v, p)
	case kind == reflect.Map:
		err = d.mapping(tree, v, p)
	case v.Type() == matrixType:
		err = d.matrix(tree, v, p)
	case kind == reflect.Struct && node != nil:
		err = d.structure(node, v, p)
	case !setScalar(tree, v):
		return mismatch(v, p)
	}
	if err != nil {
		return err
	}
	return check(v, p)
}

func mismatch(v reflect.Value, p place) error { return fmt.Errorf("%v is not a %v", p, v.Type()) }

// check runs the part's own test, for which a panic is one more way to fail.
func check(v reflect.Value, p place) (err error) {
	part, ok := reflect.TypeAssert[Checker](v.Addr())
	if !ok {
		return nil
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v: its fields do not fit together (%v)", p, cause)
		}
	}()
	if err := part.Check(); err != nil {
		return fmt.Errorf("%v: %w", p, err)
	}
	return nil
}

func setScalar(tree any, v reflect.Value) bool {
	switch tree := tree.(type) {
	case bool:
		if v.Kind() == reflect.Bool {
			v.SetBool(tree)
			return true
		}
	case json.Number:
		return setNumber(string(tree), v)
	case string:
		if v.Kind() == reflect.String {
			v.SetString(tree)
			return true
		}
		return v.CanFloat() && setNumber(tree, v) // +Inf, -Inf or NaN
	case object:
		if text, ok := tree[bytesKey].(string); ok && v.Kind() == reflect.String {
			raw, err := base64.StdEncoding.DecodeString(text)
			v.SetString(string(raw))
			return err == nil
		}
	}
	return false
}

func setNumber(text string, v reflect.Value) bool {
	switch {
	case v.CanInt():
		n, err := strconv.ParseInt(text, 10, v.Type().Bits())
		v.SetInt(n)
		return err == nil
	case v.CanUint():
		n, err := strconv.ParseUint(text, 10, v.Type().Bits())
		v.SetUint(n)
		return err == nil
	case v.CanFloat():
		x, err := strconv.ParseFloat(text, v.Type().Bits())
		v.SetFloat(x)
		return err == nil
	}
	return false
}

func (d decoder) named(node object, holder reflect.Value, p place) error {
	name, ok := node[typeKey].(string)
	if !ok {
		return mismatch(holder, p)
	}
	t, known := registry.types.Load(name)
	if !known {
		return unknownError{fmt.Errorf("the model holds a %q, which this program does not know; "+
			"import the package that defines it, or name your own type with model.Register, or use a newer kernfit", name)}
	}
	v := reflect.New(t.(reflect.Type)).Elem()
	if !v.Type().Implements(holder.Type()) {
		return mismatch(holder, p)
	}
	delete(node, typeKey)
	var tree any = node
	if value := node[valueKey]; value != nil && len(node) == 1 {
		tree = value
	}
	if err := d.decode(tree, v, p.inside()); err != nil {
		return err
	}
	holder.Set(v)
	return nil
}

func (d decoder) structure(node object, v reflect.Value, p place) error {
	for _, f := range fields.Of(v.Type()) {
		if tree, ok := node[f.Key]; ok {
			if err := d.decode(tree, f.In(v), p.at(f.Key)); err != nil {
				return err
			}
			delete(node, f.Key)
		}
	}
	if len(node) > 0 {
		return unknownField(node, p)
	}
	return nil
}

// unknownField refuses the keys that are left in node. To skip one might change the predictions.
func unknownField(node object, p place) error {
	return unknownError{fmt.Errorf("%v has a field %.80q, which this program does not know; use a newer kernfit", p, firstKey(node))}
}

func firstKey[V any](m map[string]V) string { return slices.Min(slices.Collect(maps.Keys(m))) }

func (d decoder) list(tree any, v reflect.Value, p place) error {
	items, inline := tree.([]any)
	switch elem := v.Type().Elem(); {
	case v.Kind() == reflect.Array:
		if len(items) != v.Len() {
			return mismatch(v, p)
		}
	case inline:
		v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
	case isCell(elem):
		_, err := d.array(tree, v, 1, p)
		return err
	case elem.Kind() == reflect.String:
		return d.strings(tree, v, p)
	case isRecord(elem):
		return d.records(tree, v, p)
	default:
		return mismatch(v, p)
	}
	for i, item := range items {
		if err := d.decode(item, v.Index(i), p.at(strconv.Itoa(i))); err != nil {
			return err
		}
	}
	return nil
}

func (d decoder) array(tree any, slice reflect.Value, dimensions int, p place) (shape []int, err error) {
	node, _ := tree.(object)
	name, _ := node[arrayKey].(string)
	f := d.unread[name+".npy"]
	if f == nil {
		return nil, fmt.Errorf("%v: its array is missing", p)
	}
	delete(d.unread, f.Name)
	if shape, err = readNPY(f, slice); err != nil {
		return nil, fmt.Errorf("%v: %w", p, err)
	}
	if len(shape) != dimensions {
		return nil, mismatch(slice, p)
	}
	return shape, nil
}

func (d decoder) strings(tree any, v reflect.Value, p place) error {
	var packed packedStrings
	if err := d.decode(tree, reflect.ValueOf(&packed).Elem(), p); err != nil {
		return err
	}
	v.Set(reflect.MakeSlice(v.Type(), len(packed.Ends), len(packed.Ends)))
	text, start := string(packed.Text), 0
	for i, end := range packed.Ends {
		if end < start || end > len(text) {
			return mismatch(v, p)
		}
		v.Index(i).SetString(text[start:end])
		start = end
	}
	return nil
}

func (d decoder) records(tree any, v reflect.Value, p place) error {
	node, _ := tree.(object)
	for k, f := range fields.Of(v.Type().Elem()) {
		var cells []string
		if err := d.strings(node[f.Key], reflect.ValueOf(&cells).Elem(), p.at(f.Key)); err != nil {
			return err
		}
		if delete(node, f.Key); k == 0 {
			v.Set(reflect.MakeSlice(v.Type(), len(cells), len(cells)))
		} else if len(cells) != v.Len() {
			return mismatch(v, p)
		}
		for i, cell := range cells {
			f.In(v.Index(i)).SetString(cell)
		}
		if err := checkEach(v, f.Type, f.In, p); err != nil {
			return err
		}
	}
	if len(node) > 0 {
		return unknownField(node, p)
	}
	return checkEach(v, v.Type().Elem(), reflect.Indirect, p)
}

// checkEach checks a part, of type t, of each item in a list.
func checkEach(list reflect.Value, t reflect.Type, part func(item reflect.Value) reflect.Value, p place) (err error) {
	if reflect.PointerTo(t).Implements(reflect.TypeFor[Checker]()) {
		for i := 0; i < list.Len() && err == nil; i++ {
			err = check(part(list.Index(i)), p)
		}
	}
	return err
}

func (d decoder) mapping(tree any, v reflect.Value, p place) error {
	pairs := newPairs(v.Type())
	if err := d.decode(tree, pairs, p.inside()); err != nil {
		return err
	}
	keys, values := pairs.Field(0), pairs.Field(1)
	if keys.Len() != values.Len() {
		return mismatch(v, p)
	}
	v.Set(reflect.MakeMapWithSize(v.Type(), keys.Len()))
	for i := range keys.Len() {
		if !keys.Index(i).Comparable() {
			return mismatch(v, p)
		}
		v.SetMapIndex(keys.Index(i), values.Index(i))
	}
	return nil
}

func (d decoder) matrix(tree any, v reflect.Value, p place) error {
	var (
		rows    sparseRows
		m       *data.Matrix
		invalid error
	)
	if node, _ := tree.(object); node[arrayKey] != nil {
		shape, err := d.array(tree, reflect.ValueOf(&rows.Data).Elem(), 2, p)
		if err != nil {
			return err
		}
		m, invalid = data.NewDense(shape[0], shape[1], rows.Data)
	} else {
		if err := d.decode(tree, reflect.ValueOf(&rows).Elem(), p); err != nil {
			return err
		}
		m, invalid = data.NewSparse(int(rows.Columns), rows.Indptr, rows.Indices, rows.Data)
	}
	if invalid != nil {
		return fmt.Errorf("%v: %w", p, invalid)
	}
	v.Set(reflect.ValueOf(m).Elem())
	return nil
}
