package model

import (
	"reflect"
	"slices"
	"strings"
	"sync"
)

var registry struct {
	types sync.Map // by name
	names sync.Map // by type
}

var definitions []Definition

// A Definition is a name that specs can use.
type Definition struct {
	Name string
	// Type is the struct of settings, whose json tags name the parameters.
	Type reflect.Type
	// Summary says in a few words what the name stands for.
	Summary string
}

// Define names an estimator, a step or a kernel, both in specs and in model files.
// settings is the zero value of its struct, which follows the rules in docs/extending.md.
// Call Define from an init function. It panics if the name is taken, or is not
// a lower-case letter followed by such letters and digits.
func Define(name string, settings any, summary string) Definition {
	const letters, digits = "abcdefghijklmnopqrstuvwxyz", "0123456789"
	d := Definition{name, reflect.TypeOf(settings), summary}
	if strings.IndexAny(name, letters) != 0 || strings.Trim(name, letters+digits) != "" {
		panic("model: the name " + name + " is not a word of lower-case letters and digits")
	}
	if d.Type == nil || d.Type.Kind() != reflect.Struct {
		panic("model: the settings of " + name + " are not a struct")
	}
	Register(name, settings)
	if !slices.Contains(definitions, d) {
		definitions = append(definitions, d)
	}
	return d
}

// Fits names the type of the model or transform that d's settings fit. In model files it is d's name and ".fitted".
func (d Definition) Fits(fitted any) { Register(d.Name+".fitted", fitted) }

// Definitions lists all that [Define] has named, in the order of the calls. The list must not be changed.
func Definitions() []Definition { return slices.Clip(definitions) }

// Register names the type of value in model files only. Every type that a saved
// model holds behind an interface needs a name, from here or from [Define],
// which must then never change. Its exported fields are what is saved.
func Register(name string, value any) {
	t := reflect.TypeOf(value)
	if known, taken := registry.types.LoadOrStore(name, t); taken && known != t {
		panic("model: two types are registered as " + name)
	}
	registry.names.Store(t, name)
}

// A Checker is a part of a model that can tell whether its fields fit
// together. Loading calls Check on each such part, innermost first, so that a
// damaged file gives an error and never a panic.
type Checker interface {
	Check() error
}
