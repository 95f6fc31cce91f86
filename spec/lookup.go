package spec

import (
	"reflect"
	"slices"

	"github.com/kernfit/kernfit/internal/fields"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/prep"
	"github.com/kernfit/kernfit/svm"
)

// A Kind says where in a spec a name may stand.
type Kind string

// The kinds.
const (
	Model  Kind = "model"
	Step   Kind = "step"
	Kernel Kind = "kernel"
	Solver Kind = "solver"
)

var (
	estimatorType = reflect.TypeFor[model.Estimator]()
	stepType      = reflect.TypeFor[prep.Step]()
	kernelType    = reflect.TypeFor[kernel.Kernel]()
)

func kindOf(t reflect.Type) Kind {
	switch {
	case t.Implements(estimatorType):
		return Model
	case t.Implements(stepType):
		return Step
	case t.Implements(kernelType):
		return Kernel
	case t.Implements(reflect.TypeFor[svm.Solver]()):
		return Solver
	}
	return ""
}

// lookUp finds a name among those whose settings implement the interface wanted.
func lookUp(name string, wanted reflect.Type) (model.Definition, bool) {
	name = fold(name)
	for _, e := range model.Definitions() {
		if e.Name == name && e.Type.Implements(wanted) {
			return e, true
		}
	}
	return model.Definition{}, false
}

func namesFor(wanted reflect.Type) []string {
	var names []string
	for _, e := range listed() {
		if e.Type.Implements(wanted) {
			names = append(names, e.Name)
		}
	}
	return names
}

// parameters returns the fields of the settings struct t that a spec sets, in their positional order.
func parameters(t reflect.Type) []fields.Field {
	var inner, others []fields.Field
	for _, f := range fields.Of(t) {
		switch {
		case f.Tag.Get("spec") == "-":
		case inner == nil && wraps(t, f):
			inner = append(inner, f)
		default:
			others = append(others, f)
		}
	}
	return append(inner, others...)
}

// wraps reports whether f holds what the wrapper t is built around: a model in a model, or a kernel in a kernel.
func wraps(t reflect.Type, f fields.Field) bool {
	return f.Type == candidatesType || f.Type.Kind() == reflect.Interface && t.Implements(f.Type)
}

func keys(params []fields.Field) []string {
	names := make([]string, len(params))
	for k, f := range params {
		names[k] = f.Key
	}
	return names
}

func indexOf(params []fields.Field, key string) int {
	return slices.IndexFunc(params, func(f fields.Field) bool { return fold(f.Key) == fold(key) })
}

// A Name describes a model, step or kernel, for help and completion.
type Name struct {
	Name       string
	Kind       Kind
	Summary    string
	Parameters []Parameter
}

// A Parameter is one setting of a [Name].
type Parameter struct {
	Name string
	// Takes says what its values are, as in "a number".
	Takes string
	// Words lists its values, where they are a few fixed words.
	Words []string
}

// Names lists all that a spec can name, with the parameters in their positional order.
func Names() []Name {
	names := make([]Name, len(model.Definitions()))
	for k, e := range listed() {
		names[k] = Name{Name: e.Name, Kind: kindOf(e.Type), Summary: e.Summary}
		for _, f := range parameters(e.Type) {
			names[k].Parameters = append(names[k].Parameters, Parameter{f.Key, describe(f.Type), wordsFor(e.Name, f.Key)})
		}
	}
	return names
}
