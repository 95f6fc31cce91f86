package libsvm

import (
	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
)

// A KernelType is a kind of kernel, numbered as svm-train's -t numbers it.
type KernelType int

// The kernel types.
const (
	Linear      KernelType = iota // x·y
	Polynomial                    // (Gamma·x·y + Coef0)^Degree
	RBF                           // exp(−Gamma·‖x − y‖²)
	Sigmoid                       // tanh(Gamma·x·y + Coef0)
	Precomputed                   // the value at index i of a row is its kernel value with training row i
)

var kernelNames = []string{"linear", "polynomial", "rbf", "sigmoid", "precomputed"}

// KernelSettings are a kernel as LIBSVM states it. No value stands for a default.
type KernelSettings struct {
	Type         KernelType
	Degree       int
	Gamma, Coef0 float64
}

func (s KernelSettings) hasDegree() bool { return s.Type == Polynomial }
func (s KernelSettings) hasCoef0() bool  { return s.Type == Polynomial || s.Type == Sigmoid }
func (s KernelSettings) hasGamma() bool  { return s.Type == RBF || s.hasCoef0() }

// Kernel returns the kernel. One that is the same for all rows is an error.
func (s KernelSettings) Kernel() (kernel.Kernel, error) {
	switch {
	case s.hasGamma() && !(s.Gamma > 0):
		return nil, data.Invalid("gamma is %v; it must be above 0", s.Gamma)
	case s.hasDegree() && s.Degree < 1:
		return nil, data.Invalid("the degree of the polynomial kernel is %d; it must be at least 1", s.Degree)
	}
	switch s.Type {
	case Linear:
		return kernel.Linear{}, nil
	case Polynomial:
		return kernel.Poly{Degree: float64(s.Degree), Gamma: s.Gamma, Offset: &s.Coef0}, nil
	case RBF:
		return kernel.RBF{Gamma: s.Gamma}, nil
	case Sigmoid:
		return kernel.Tanh{Gamma: s.Gamma, Offset: s.Coef0}, nil
	case Precomputed:
		return kernel.Precomputed{}, nil
	}
	return nil, data.Invalid("unknown kernel type %d", s.Type)
}

// describe is the inverse of [KernelSettings.Kernel].
func describe(k kernel.Kernel) (KernelSettings, error) {
	switch k := k.(type) {
	case kernel.Linear:
		return KernelSettings{Type: Linear}, nil
	case kernel.Poly:
		if k.Degree > 0 && k.Gamma > 0 && k.Offset != nil {
			return KernelSettings{Polynomial, int(k.Degree), k.Gamma, *k.Offset}, nil
		}
	case kernel.RBF:
		if k.Gamma > 0 {
			return KernelSettings{Type: RBF, Gamma: k.Gamma}, nil
		}
	case kernel.Tanh:
		if k.Gamma > 0 {
			return KernelSettings{Type: Sigmoid, Gamma: k.Gamma, Coef0: k.Offset}, nil
		}
	case kernel.Precomputed:
		return KernelSettings{Type: Precomputed}, nil
	}
	return KernelSettings{}, data.Invalid("a LIBSVM model needs one of LIBSVM's five kernels, with its parameters given; %T is not that", k)
}
