package spec

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/kernfit/kernfit/internal/fields"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/pipeline"
	"github.com/kernfit/kernfit/prep"
)

// A builder turns nodes into Go values. The type that is wanted decides what a node means.
type builder struct{ seed uint64 }

func (b builder) candidates(n *node) ([]model.Estimator, *Error) {
	var all []model.Estimator
	for _, one := range n.expand() {
		var e model.Estimator
		if err := b.part(reflect.ValueOf(&e).Elem(), one); err != nil {
			return nil, err
		}
		all = append(all, e)
	}
	return all, nil
}

// part sets the interface v to the model, step or kernel that n names.
func (b builder) part(v reflect.Value, n *node) *Error {
	wanted := kindOf(v.Type())
	switch {
	case n.form == pipe && wanted == Model:
		return b.pipeline(v, n.stages())
	case n.form == pipe:
		return mistake(n.at, "expected a %s, but | joins steps to a model", wanted)
	case n.form > pipe && wanted == Kernel:
		k, err := b.algebra(n)
		v.Set(reflect.ValueOf(&k).Elem())
		return err
	case n.form > pipe:
		return mistake(n.at, "expected a %s, but + * and ^ combine kernels, as in svc(kernel=rbf + linear)", wanted)
	case n.form == vector:
		return mistake(n.at, "expected a %s, but found a vector; to search, write {a, b}", wanted)
	}
	e, found := lookUp(n.text, v.Type())
	if !found {
		return unknownName(n, v.Type())
	}
	settings := reflect.New(e.Type).Elem()
	if on := slices.IndexFunc(n.items, isOn); on >= 0 && wanted == Kernel && indexOf(parameters(settings.Type()), onKey) < 0 {
		k, err := b.restricted(n, on)
		v.Set(reflect.ValueOf(&k).Elem())
		return err
	}
	if err := b.arguments(settings, e.Name, n.items); err != nil {
		return err
	}
	v.Set(settings)
	return nil
}

func unknownName(n *node, wanted reflect.Type) *Error {
	kind := kindOf(wanted)
	other, found := lookUp(n.text, reflect.TypeFor[any]())
	switch {
	case n.is(autoWord) && kind == Model:
		return mistake(n.at, "auto stands for a number, as in svc(c=auto); to have the model chosen too, give no spec")
	case n.is(autoWord):
		return mistake(n.at, "auto stands for a number; to search among %ss, list them as {a, b}", kind)
	case !found:
		return mistake(n.at, "unknown %s %q; %s", kind, shorten(n.text, 40), suggest(shorten(n.text, 40), namesFor(wanted)))
	case kindOf(other.Type) == "":
		return mistake(n.at, "%s is defined as a %v, which lacks a method of %v; one with a pointer receiver does not count", other.Name, other.Type, wanted)
	}
	advice := map[Kind]string{
		Model:  "a model comes last, after any steps",
		Step:   fmt.Sprintf("it goes before a model, as in %s | svc", other.Name),
		Kernel: fmt.Sprintf("it goes inside a model, as in svc(kernel=%s)", other.Name),
	}
	return mistake(n.at, "%s is a %s, not a %s; %s", other.Name, kindOf(other.Type), kind, advice[kindOf(other.Type)])
}

// stages returns the parts of a pipe, with those of the pipes inside it.
func (n *node) stages() []*node {
	if n.form != pipe {
		return []*node{n}
	}
	var all []*node
	for _, item := range n.items {
		all = append(all, item.stages()...)
	}
	return all
}

func (b builder) pipeline(v reflect.Value, stages []*node) *Error {
	p := pipeline.Pipeline{Steps: make([]prep.Step, len(stages)-1)}
	for k := range p.Steps {
		if err := b.part(reflect.ValueOf(&p.Steps[k]).Elem(), stages[k]); err != nil {
			return err
		}
	}
	err := b.part(reflect.ValueOf(&p.Estimator).Elem(), stages[len(p.Steps)])
	v.Set(reflect.ValueOf(p))
	return err
}

// arguments fills the settings struct v, whose name is owner.
func (b builder) arguments(v reflect.Value, owner string, items []*node) *Error {
	params := parameters(v.Type())
	if k := slices.IndexFunc(params, isSeed); k >= 0 {
		params[k].In(v).SetUint(b.seed)
	}
	given := make([]bool, len(params))
	for position, item := range items {
		k, err := parameterFor(items, position, owner, params)
		if err != nil {
			return err
		}
		if k = meant(params, k, item); given[k] {
			return mistake(item.start(), "%s has %s twice", owner, params[k].Key)
		}
		given[k] = true
		if err := b.argument(v, owner, params[k], item); err != nil {
			return err
		}
	}
	return nil
}

func (b builder) argument(v reflect.Value, owner string, f fields.Field, n *node) *Error {
	if err := b.set(f.In(v), n, f.Key); err != nil {
		return err
	}
	if words := wordsFor(owner, f.Key); words != nil {
		k := slices.IndexFunc(words, func(word string) bool { return fold(word) == fold(n.text) })
		if k < 0 {
			return mistake(n.at, "unknown %s %s; %s", f.Key, n.brief(), suggest(shorten(n.text, 40), words))
		}
		f.In(v).SetString(words[k])
	}
	if meansLeftOut(f, v) {
		return mistake(n.at, "%s of %s cannot be %s; leave it out for the default", f.Key, owner, n.brief())
	}
	return nil
}

func isSeed(f fields.Field) bool { return f.Name == "Seed" && f.Type.Kind() == reflect.Uint64 }

// meansLeftOut reports whether a written value would be replaced by a default.
func meansLeftOut(f fields.Field, v reflect.Value) bool {
	return f.In(v).IsZero() && f.Type.Kind() != reflect.Bool && !isSeed(f) && f.Tag.Get("spec") != "zero"
}

// parameterFor returns the position in params of the one that an item sets.
func parameterFor(items []*node, position int, owner string, params []fields.Field) (int, *Error) {
	item := items[position]
	switch {
	case len(params) == 0:
		return 0, mistake(item.start(), "%s takes no parameters", owner)
	case item.key != nil:
	case position > 0 && items[position-1].key != nil:
		return 0, mistake(item.at, "a value that follows a named one needs a name too; a list is written [a, b], and a search {a, b}")
	case position >= len(params):
		return 0, mistake(item.at, "%s takes only %s", owner, list(keys(params)))
	default:
		return position, nil
	}
	written := shorten(item.key.text, 40)
	if k := indexOf(params, written); k >= 0 {
		return k, nil
	}
	advice := suggest(written, keys(params))
	if indexOf(params, "kernel") >= 0 {
		if example := kernelWith(written); example != "" {
			advice = "it belongs to the kernel, as in kernel=" + example
		}
	}
	return 0, mistake(item.key.at, "%s has no parameter %q; %s", owner, written, advice)
}

// kernelWith returns the spec of a kernel that has the given parameter, or "".
func kernelWith(written string) string {
	for _, e := range listed() {
		params := parameters(e.Type)
		for _, key := range append([]string{written}, synonyms[fold(written)]...) {
			if k := indexOf(params, key); k >= 0 && kindOf(e.Type) == Kernel {
				return fmt.Sprintf("%s(%s=…)", e.Name, params[k].Key)
			}
		}
	}
	return ""
}

// start returns the offset of an item with its key.
func (n *node) start() int {
	if n.key != nil {
		return n.key.at
	}
	return n.at
}
