// Package fields lists the fields of a struct under the names that the spec and the model file use.
package fields

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"sync"
)

// A Field is an exported field of a struct, or of a struct embedded in it.
type Field struct {
	// Key is the name in the field's json tag, or else its Go name in lower case.
	Key string
	reflect.StructField
}

var cache sync.Map // of []Field, by reflect.Type

// Of returns the fields of the struct type t in order, less those tagged
// json:"-". The result is shared and must not be changed.
func Of(t reflect.Type) []Field {
	if known, ok := cache.Load(t); ok {
		return known.([]Field)
	}
	var list []Field
	for f := range t.Fields() {
		key, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		switch {
		case key == "-":
		case key == "" && f.Anonymous && f.Type.Kind() == reflect.Struct:
			for _, inner := range Of(f.Type) {
				inner.Index = slices.Concat(f.Index, inner.Index)
				list = append(list, inner)
			}
		case f.IsExported():
			list = append(list, Field{cmp.Or(key, strings.ToLower(f.Name)), f})
		}
	}
	cache.Store(t, list)
	return list
}

// In returns the field's value in the struct v.
func (f Field) In(v reflect.Value) reflect.Value { return v.FieldByIndex(f.Index) }
