package spec

import (
	"reflect"
	"slices"
	"strconv"

	"github.com/kernfit/kernfit/kernel"
)

// onKey is the parameter that picks the columns of any kernel.
const onKey = "on"

// isNumber reports whether n is a number, or auto.
func (n *node) isNumber() bool {
	_, err := strconv.ParseFloat(n.text, 64)
	return n.form == word && err == nil || n.is(autoWord)
}

func (b builder) kernel(n *node) (k kernel.Kernel, err *Error) {
	err = b.part(reflect.ValueOf(&k).Elem(), n)
	return k, err
}

// algebra returns the kernel of a sum, a product or a power.
func (b builder) algebra(n *node) (kernel.Kernel, *Error) {
	switch n.form {
	case product:
		return b.product(n.items)
	case power:
		base, err := b.kernel(n.items[0])
		raised := kernel.Raised{Kernel: base}
		if err == nil {
			err = b.positive(&raised.Degree, n.items[1], "the power")
		}
		return raised, err
	}
	terms := make([]kernel.Kernel, len(n.items))
	for k, item := range n.items {
		var err *Error
		if terms[k], err = b.product([]*node{item}); err != nil {
			return nil, err
		}
	}
	return kernel.Sum{Terms: terms}, nil
}

// product takes each number as a factor on all the rest. Numbers alone make a constant.
func (b builder) product(items []*node) (kernel.Kernel, *Error) {
	var err *Error
	if k := slices.IndexFunc(items, (*node).isNumber); k >= 0 {
		var scaled kernel.Scaled
		if err = b.positive(&scaled.Factor, items[k], "a factor"); err == nil {
			scaled.Kernel, err = b.product(slices.Concat(items[:k], items[k+1:]))
		}
		return scaled, err
	}
	factors := make([]kernel.Kernel, len(items))
	for k, item := range items {
		if factors[k], err = b.kernel(item); err != nil {
			return nil, err
		}
	}
	switch len(factors) {
	case 0:
		return kernel.Const{}, nil
	case 1:
		return factors[0], nil
	}
	return kernel.Product{Factors: factors}, nil
}

// positive sets the number that target points to.
func (b builder) positive(target any, n *node, key string) *Error {
	if err := b.set(reflect.ValueOf(target).Elem(), n, key); err != nil {
		return err
	}
	if x, err := strconv.ParseFloat(n.text, 64); err == nil && x <= 0 {
		return mistake(n.at, "%s must be above 0, or the result is no kernel", key)
	}
	return nil
}

// restricted returns the kernel of a call whose item at is on=….
func (b builder) restricted(n *node, at int) (kernel.Kernel, *Error) {
	inner := *n
	inner.items = slices.Concat(n.items[:at], n.items[at+1:])
	if again := slices.IndexFunc(inner.items, isOn); again >= 0 {
		return nil, mistake(inner.items[again].key.at, "%s has on twice; list the columns as on=[a, b]", n.text)
	}
	var on kernel.On
	err := b.set(reflect.ValueOf(&on.Columns).Elem(), n.items[at], onKey)
	if err == nil {
		on.Kernel, err = b.kernel(&inner)
	}
	return on, err
}

func isOn(item *node) bool { return item.key != nil && fold(item.key.text) == onKey }

// writeAlgebra returns nil for a kernel that is written as a plain call.
func writeAlgebra(k kernel.Kernel) *node {
	switch k := k.(type) {
	case kernel.Sum:
		return &node{form: sum, items: writeEach(reflect.ValueOf(k.Terms))}
	case kernel.Product:
		return &node{form: product, items: writeEach(reflect.ValueOf(k.Factors))}
	case kernel.Raised:
		if k.Degree == 0 {
			k.Degree = 2
		}
		return &node{form: power, items: writeEach(reflect.ValueOf([]any{k.Kernel, k.Degree}))}
	case kernel.Scaled:
		inner := write(reflect.ValueOf(k.Kernel))
		factors := []*node{inner}
		if _, flat := k.Kernel.(kernel.Product); flat {
			factors = inner.items
		}
		if k.Factor == 0 {
			return inner
		}
		return &node{form: product, items: slices.Insert(factors, 0, &node{text: formatNumber(k.Factor)})}
	case kernel.On:
		return writeOn(k)
	}
	return nil
}

func writeOn(k kernel.On) *node {
	inner, columns := write(reflect.ValueOf(k.Kernel)), write(reflect.ValueOf(k.Columns))
	if k.Kernel == nil || len(k.Columns) == 0 || inner.form != word && inner.form != call || slices.ContainsFunc(inner.items, isOn) {
		return nil
	}
	if len(columns.items) == 1 {
		columns = columns.items[0]
	}
	inner.form, inner.items = call, append(inner.items, columns.withKey(&node{text: onKey}))
	return inner
}
