package tune

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/kernfit/kernfit/internal/fields"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
)

// A part is a value somewhere in an estimator's settings.
type part struct {
	value reflect.Value
	// owner is the nearest struct around the value, and key names the field of it that the value is in.
	owner reflect.Value
	key   string
	// item marks a value in a list or a map, pointed one behind a pointer, and rescaled one in a [kernel.Rescale].
	item, pointed, rescaled bool
	depth                   int
}

// maxDepth is far above the nesting of real settings, and stops a cycle of pointers.
const maxDepth = 64

// rewrite visits the parts of e, inner ones first and always in the same order,
// except for those of a [Search], which sees to its own. The visitor may set a
// part and report that it did. The result has those changes, and e does not.
func rewrite(e model.Estimator, visit func(part) (changed bool)) model.Estimator {
	part{value: reflect.ValueOf(&e).Elem()}.rewrite(visit)
	return e
}

// inspect is rewrite without changes.
func inspect(e model.Estimator, visit func(part)) {
	rewrite(e, func(p part) bool {
		visit(p)
		return false
	})
}

func (p part) rewrite(visit func(part) bool) bool {
	v, changed := p.value, false
	if p.depth++; p.depth > maxDepth || v.Type() == reflect.TypeFor[Search]() {
		return false
	}
	switch v.Kind() {
	case reflect.Interface, reflect.Pointer:
		changed = !v.IsNil() && p.rewriteContent(visit)
	case reflect.Struct:
		changed = p.rewriteFields(visit)
	case reflect.Slice:
		changed = p.rewriteList(visit)
	case reflect.Map:
		changed = p.rewriteMap(visit)
	}
	return visit(p) || changed
}

// at returns the part at the same place that is a copy of v.
func (p part) at(v reflect.Value) part {
	p.value = reflect.New(v.Type()).Elem()
	p.value.Set(v)
	return p
}

func (p part) rewriteContent(visit func(part) bool) bool {
	content := p.at(p.value.Elem())
	content.pointed = p.value.Kind() == reflect.Pointer
	if !content.rewrite(visit) {
		return false
	}
	if content.pointed {
		content.value = content.value.Addr()
	}
	p.value.Set(content.value)
	return true
}

func (p part) rewriteFields(visit func(part) bool) (changed bool) {
	rescaled := p.rescaled || p.value.Type() == reflect.TypeFor[kernel.Rescale]()
	for _, f := range fields.Of(p.value.Type()) {
		field := part{value: f.In(p.value), owner: p.value, key: f.Key, rescaled: rescaled, depth: p.depth}
		if f.Tag.Get("spec") != "-" && field.rewrite(visit) {
			changed = true
		}
	}
	return changed
}

func (p part) rewriteList(visit func(part) bool) (changed bool) {
	list := reflect.AppendSlice(reflect.MakeSlice(p.value.Type(), 0, p.value.Len()), p.value)
	for i := range list.Len() {
		item := p
		item.value, item.item = list.Index(i), true
		changed = item.rewrite(visit) || changed
	}
	if changed {
		p.value.Set(list)
	}
	return changed
}

func (p part) rewriteMap(visit func(part) bool) (changed bool) {
	keys, mapping := p.value.MapKeys(), reflect.MakeMap(p.value.Type())
	slices.SortFunc(keys, func(a, b reflect.Value) int { return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
	for _, key := range keys {
		item := p.at(p.value.MapIndex(key))
		item.item = true
		changed = item.rewrite(visit) || changed
		mapping.SetMapIndex(key, item.value)
	}
	if changed {
		p.value.Set(mapping)
	}
	return changed
}

// number returns the value of a signed integer or a float, or of a pointer to one.
func number(v reflect.Value) (x float64, ok bool) {
	switch v = reflect.Indirect(v); {
	case !v.IsValid():
		return 0, false
	case v.CanInt():
		return float64(v.Int()), true
	case v.CanFloat():
		return v.Float(), true
	}
	return 0, false
}

// number returns the part's value if it is a number, and no pointer to one.
func (p part) number() (x float64, ok bool) {
	x, ok = number(p.value)
	return x, ok && p.value.Kind() != reflect.Pointer
}

func (p part) set(x float64) { p.value.Set(reflect.ValueOf(x).Convert(p.value.Type())) }
