package model

import (
	"reflect"
	"sync"

	"github.com/kernfit/kernfit/kernel"
)

var registry struct {
	types sync.Map // by name
	names sync.Map // by type
}

// Register names the type of value in model files. Every type that a saved
// model holds behind an interface (models, estimators, steps, kernels) needs
// a name, which must then never change. Its exported fields are what is saved.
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

func init() {
	Register("linear", kernel.Linear{})
	Register("poly", kernel.Poly{})
	Register("rbf", kernel.RBF{})
	Register("laplace", kernel.Laplace{})
	Register("tanh", kernel.Tanh{})
	Register("precomputed", kernel.Precomputed{})
	Register("rescale", kernel.Rescale{})
}
