package reduce

import (
	"reflect"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/model"
)

// A supported model has more than one field that depends on its support rows, and so changes them itself.
type supported interface {
	WithSupport(e *model.Expansion) model.Model
}

// withExpansion returns a copy of m, and of the models inside it, around another expansion.
func withExpansion(m model.Model, e *model.Expansion) (model.Model, error) {
	switch inner := m.(type) {
	case supported:
		return inner.WithSupport(e), nil
	case model.Expander:
		return withPart(m, inner.Support(), e)
	}
	inner := m.(model.Wrapper).Unwrap()
	changed, err := withExpansion(inner, e)
	if err != nil {
		return nil, err
	}
	return withPart(m, inner, changed)
}

// withPart returns a copy of m in which part takes the place of old. Like a
// model file it carries exported fields only, so no model needs code for this.
func withPart(m model.Model, old, part any) (model.Model, error) {
	from := reflect.ValueOf(m)
	if from.Kind() == reflect.Pointer && from.Elem().Kind() == reflect.Struct && reflect.TypeOf(old).Kind() == reflect.Pointer {
		to := reflect.New(from.Type().Elem())
		if copyFields(to.Elem(), from.Elem(), old, part) {
			changed := to.Interface().(model.Model)
			if checker, ok := changed.(model.Checker); ok {
				return changed, checker.Check()
			}
			return changed, nil
		}
	}
	return nil, data.Invalid("reduce: %T must point to a struct that holds its %T in an exported field", m, old)
}

func copyFields(to, from reflect.Value, old, part any) (found bool) {
	for field, value := range from.Fields() {
		switch target := to.FieldByIndex(field.Index); {
		case field.Anonymous && value.Kind() == reflect.Struct:
			found = copyFields(target, value, old, part) || found
		case !field.IsExported():
		case value.Interface() == old:
			target.Set(reflect.ValueOf(part))
			found = true
		default:
			target.Set(value)
		}
	}
	return found
}
