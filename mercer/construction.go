package mercer

import (
	"context"
	"math"
	"slices"

	"github.com/kernfit/kernfit/kernel"
)

// noFinding is the result of a test that does not apply.
var noFinding *Finding

func (s *subject) construction(context.Context) (*Finding, error) {
	reason := theorem(s.kernel)
	if reason == "" {
		return noFinding, nil
	}
	return &Finding{Test: Construction, Passed: true, Proof: true, Detail: reason}, nil
}

// Known reports whether a resolved kernel is a Mercer kernel by its construction.
func Known(k kernel.Kernel) bool { return theorem(k) != "" }

// theorem returns why a resolved kernel is valid, or "" if that is not known.
func theorem(k kernel.Kernel) string {
	const series = "its Taylor series in x·y has no negative coefficient"
	switch k := k.(type) {
	case kernel.RBF, kernel.Laplace, kernel.Matern, kernel.RationalQuadratic, kernel.Sinc:
		return "its Fourier transform is known, and is nowhere negative in any dimension (Bochner's theorem)"
	case kernel.Linear, kernel.Const, kernel.White, kernel.Subsequence:
		return "it is a dot product of features"
	case kernel.Chi2:
		return "it is the exponential of minus a negative definite function (Schoenberg's theorem)"
	case kernel.InfPoly:
		return series + ", and converges on its domain"
	case kernel.Poly:
		if k.Degree == math.Trunc(k.Degree) && *k.Offset >= 0 {
			return series
		}
	case kernel.ARD:
		if k.Kernel == nil {
			return theorem(kernel.RBF{})
		}
		return theorem(k.Kernel)
	case kernel.Periodic:
		return "it is the Gaussian kernel of points on circles"
	case kernel.Embedding:
		return theorem(k.Inner())
	case kernel.Sum, kernel.Product, kernel.Scaled, kernel.Raised, kernel.Exponential, kernel.Normalized:
		if !slices.ContainsFunc(k.(kernel.Composite).Parts(), func(part kernel.Kernel) bool { return theorem(part) == "" }) {
			return "its parts are known kernels, and so are sums, products, powers, exponentials and cosines of kernels"
		}
	}
	return ""
}
