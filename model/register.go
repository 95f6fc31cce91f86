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
	Register("ard", kernel.ARD{})
	Register("periodic", kernel.Periodic{})
	Register("matern", kernel.Matern{})
	Register("rq", kernel.RationalQuadratic{})
	Register("sinc", kernel.Sinc{})
	Register("box", kernel.Box{})
	Register("infpoly", kernel.InfPoly{})
	Register("chi2", kernel.Chi2{})
	Register("spectrum", kernel.Spectrum{})
	Register("subsequence", kernel.Subsequence{})
	Register("bilinear", kernel.Bilinear{})
	Register("fisher", kernel.Fisher{})
	Register("integral", kernel.Integral{})
	Register("explicit", kernel.Explicit{})
	Register("kernel.mixture", kernel.Mixture{})
	Register("const", kernel.Const{})
	Register("white", kernel.White{})
	Register("sum", kernel.Sum{})
	Register("product", kernel.Product{})
	Register("scaled", kernel.Scaled{})
	Register("raised", kernel.Raised{})
	Register("exp", kernel.Exponential{})
	Register("normalize", kernel.Normalized{})
	Register("on", kernel.On{})
	Register("precomputed", kernel.Precomputed{})
	Register("clip", kernel.Clip{})
	Register("rescale", kernel.Rescale{})
}
