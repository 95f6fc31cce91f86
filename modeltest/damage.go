package modeltest

import (
	"bytes"
	"errors"
	"reflect"

	"github.com/kernfit/kernfit/internal/fields"
	"github.com/kernfit/kernfit/model"
)

// damagedFiles saves the model with one field spoiled at a time. Each file must
// be refused, which is the work of [model.Checker], or give a model that does not panic.
func (t *trial) damagedFiles() error {
	m, err := reloaded(t.model)
	if err != nil {
		return nil //nolint:nilerr // saveAndLoad reports it
	}
	var failures []error
	spoil(reflect.ValueOf(&m).Elem(), "model", func(damage string) {
		failures = append(failures, explain(damage+" passes every Check", catch(func() error {
			if loaded, err := reloaded(m); err == nil {
				_, _ = predict(loaded, t.test)
				_, _ = loaded.Summary(), loaded.Estimator().Task()
			}
			return nil
		})))
	})
	return errors.Join(failures...)
}

func reloaded(m model.Model) (model.Model, error) {
	var file bytes.Buffer
	if err := model.Save(&file, m); err != nil {
		return nil, err
	}
	return model.Load(&file)
}

// spoil calls try with each damage to v or to a part of it, and then mends it.
func spoil(v reflect.Value, path string, try func(damage string)) {
	if v.IsZero() {
		return
	}
	sound := settableCopy(v)
	defer v.Set(sound)
	switch kind := v.Kind(); {
	case kind == reflect.Pointer:
		spoil(v.Elem(), path, try)
	case kind == reflect.Interface:
		inner := settableCopy(v.Elem())
		spoil(inner, path, func(damage string) {
			v.Set(inner)
			try(damage)
		})
	case kind == reflect.Struct:
		for _, f := range fields.Of(v.Type()) {
			spoil(f.In(v), path+"."+f.Name, try)
		}
	case kind == reflect.Slice && v.Len() > 0:
		spoil(v.Index(0), path+"[0]", try)
		v.SetLen(v.Len() - 1)
		try("a shortened " + path)
	case kind == reflect.Int:
		v.SetInt(v.Int() + 1000)
		try("a raised " + path)
		v.SetInt(-1)
		try("a negative " + path)
	}
	v.SetZero()
	try("a missing " + path)
}

func settableCopy(v reflect.Value) reflect.Value {
	c := reflect.New(v.Type()).Elem()
	c.Set(v)
	return c
}
