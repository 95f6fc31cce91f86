package spec

import (
	"errors"
	"math"
	"reflect"
	"strconv"
	"strings"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/multiclass"
	"github.com/kernfit/kernfit/tune"
)

var (
	candidatesType  = reflect.TypeFor[[]model.Estimator]()
	classWeightType = reflect.TypeFor[multiclass.Weight]()
)

const balancedWord = "balanced"

// set gives the value n to v, which is the parameter called key.
func (b builder) set(v reflect.Value, n *node, key string) *Error {
	switch kind := v.Kind(); {
	case v.Type() == candidatesType:
		all, err := b.candidates(n)
		v.Set(reflect.ValueOf(all))
		return err
	case kind == reflect.Interface:
		return b.part(v, n)
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return b.set(v.Elem(), n, key)
	case v.Type() == classWeightType:
		return b.classWeight(v.Addr().Interface().(*multiclass.Weight), n, key)
	case kind == reflect.Slice:
		return b.vector(v, n, key)
	case kind == reflect.Map && n.form == vector:
		return b.pairs(v, n.items, key)
	case kind == reflect.String && (n.form == quoted || n.form == word && !n.is(autoWord)):
		v.SetString(n.text)
	case kind == reflect.Bool && (n.is("true") || n.is("false")):
		v.SetBool(n.is("true"))
	case n.form == word && (v.CanFloat() || v.CanInt() || v.CanUint()):
		return setNumber(v, n, key)
	default:
		return wrongValue(v.Type(), n, key)
	}
	return nil
}

func wrongValue(t reflect.Type, n *node, key string) *Error {
	advice := ""
	if _, known := lookUp(n.text, kernelType); known {
		advice = "; write kernel=" + n.brief()
	} else if idiom, known := idioms[fold(n.text)]; known {
		advice = "; " + idiom
	} else if n.form == vector && t.Kind() != reflect.Map && t != classWeightType {
		advice = "; to search, write {a, b}"
	}
	return mistake(n.at, "%s takes %s, not %s%s", key, describe(t), n.brief(), advice)
}

func setNumber(v reflect.Value, n *node, key string) *Error {
	x, err := strconv.ParseFloat(n.text, 64)
	digits, _, _ := strings.Cut(strings.ToLower(n.text), "e")
	switch {
	case n.is(autoWord) && v.Kind() == reflect.Float64:
		v.SetFloat(tune.Auto)
	case n.is(autoWord) && v.Kind() == reflect.Int:
		v.SetInt(tune.Auto)
	case n.is(autoWord):
		return mistake(n.at, "auto has no range for %s; list the values to search as {a, b}", key)
	case errors.Is(err, strconv.ErrRange), err == nil && x == 0 && strings.ContainsAny(digits, "123456789"), x == tune.Auto:
		return mistake(n.at, "%s is out of range for %s", n.brief(), key)
	case err != nil, math.IsNaN(x):
		return wrongValue(v.Type(), n, key)
	case v.CanFloat():
		v.SetFloat(x)
	case !setWhole(v, n.text, x):
		return wrongValue(v.Type(), n, key)
	}
	return nil
}

// setWhole also takes 3.0 and 1e6. x is text as a float, which is exact only below 2⁵³.
func setWhole(v reflect.Value, text string, x float64) bool {
	if math.Abs(x) < 1<<53 {
		text = strconv.FormatFloat(x, 'f', -1, 64)
	}
	if v.CanUint() {
		n, err := strconv.ParseUint(text, 10, v.Type().Bits())
		v.SetUint(n)
		return err == nil
	}
	n, err := strconv.ParseInt(text, 10, v.Type().Bits())
	v.SetInt(n)
	return err == nil
}

// vector sets the slice v. One value may stand without brackets.
func (b builder) vector(v reflect.Value, n *node, key string) *Error {
	items := n.items
	if n.form != vector {
		items = []*node{n.withKey(nil)}
	}
	for k, item := range items {
		if item.key != nil {
			return mistake(item.key.at, "%s takes %s, without names", key, describe(v.Type()))
		}
		v.Set(reflect.Append(v, reflect.Zero(v.Type().Elem())))
		if err := b.set(v.Index(k), item, key); err != nil {
			return err
		}
	}
	return nil
}

// pairs sets the map v, whose keys are strings.
func (b builder) pairs(v reflect.Value, items []*node, key string) *Error {
	for _, item := range items {
		if item.key == nil {
			return mistake(item.at, "%s takes %s, and this value has no name", key, describe(v.Type()))
		}
		if v.IsNil() {
			v.Set(reflect.MakeMap(v.Type()))
		}
		name, value := reflect.ValueOf(label(item.key)).Convert(v.Type().Key()), reflect.New(v.Type().Elem()).Elem()
		if v.MapIndex(name).IsValid() {
			return mistake(item.key.at, "%s has %s twice", key, item.key.brief())
		}
		if err := b.set(value, item, key); err != nil {
			return err
		}
		v.SetMapIndex(name, value)
	}
	return nil
}

// label returns the name that n stands for. Unless quoted, +1 and 1.0 are the class 1 and 007 is itself, as in data.
func label(n *node) string {
	padded := len(n.text) > 1 && n.text[0] == '0' && strings.Trim(n.text, "0123456789") == ""
	if x, err := strconv.ParseFloat(n.text, 64); err == nil && n.form == word && !padded && math.Abs(x) < 1<<53 {
		return data.NumberLabel(x)
	}
	return n.text
}

// classWeight takes balanced, [a=2, b=1], or both as [balanced, a=2].
func (b builder) classWeight(w *multiclass.Weight, n *node, key string) *Error {
	items := n.items
	if n.form != vector {
		items = []*node{n.withKey(nil)}
	}
	if w.Balanced = len(items) > 0 && items[0].key == nil && items[0].form != call && fold(items[0].text) == balancedWord; w.Balanced {
		items = items[1:]
	} else if n.form != vector {
		return wrongValue(classWeightType, n, key)
	}
	return b.pairs(reflect.ValueOf(&w.Of).Elem(), items, key)
}

// describe says what a parameter of type t takes.
func describe(t reflect.Type) string {
	switch v := reflect.Zero(t); {
	case t == classWeightType:
		return "balanced or [class=weight, …]"
	case t == reflect.TypeFor[gp.Mean]():
		return "a number, const or linear"
	case t == candidatesType:
		return "a " + string(Model)
	case t.Kind() == reflect.Interface:
		return "a " + string(kindOf(t))
	case t.Kind() == reflect.Pointer:
		return describe(t.Elem())
	case t.Kind() == reflect.Slice:
		return "[" + describe(t.Elem()) + ", …]"
	case t.Kind() == reflect.Map:
		return "[name=value, …]"
	case t.Kind() == reflect.String:
		return "a name"
	case t.Kind() == reflect.Bool:
		return "true or false"
	case v.CanFloat():
		return "a number"
	case v.CanInt():
		return "a whole number"
	case v.CanUint():
		return "a whole number from 0"
	}
	return "a Go value"
}
