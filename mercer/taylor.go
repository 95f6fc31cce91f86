package mercer

import (
	"context"
	"fmt"
	"math"
	"reflect"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/kernel"
)

// taylor uses that Σ aₙ(x·y)ⁿ is a kernel near the origin exactly if no aₙ is negative.
func (s *subject) taylor(context.Context) (*Finding, error) {
	var e expander
	a, exact := e.expand(s.kernel, nil)
	if !exact {
		if a = s.estimateSeries(); a == nil {
			return noFinding, nil
		}
	}
	f := &Finding{Test: Taylor, Proof: exact}
	for n, coefficient := range a {
		switch {
		case math.IsNaN(coefficient):
			f.Detail = "it has no Taylor series in x·y: a fractional power is not real where its base is negative, as at opposite points"
			return f, nil
		case coefficient < 0:
			f.Order, f.Value, f.Detail = &n, coefficient, fmt.Sprintf("the coefficient of (x·y)^%d in its Taylor series is %.6g", n, coefficient)
			return f, nil
		}
	}
	f.Passed, f.Proof, f.Detail = true, false, fmt.Sprintf("it is a function of x·y, whose first %d Taylor coefficients are not negative", len(a))
	return f, nil
}

// An expander finds the series of a kernel whose formulas are all of the dot product of the same rows.
type expander struct {
	maps []kernel.Kernel // in front of the formulas so far, where seen is set
	seen bool
}

func (e *expander) expand(k kernel.Kernel, maps []kernel.Kernel) (a series, ok bool) {
	switch k := k.(type) {
	case kernel.Rescale, kernel.Untie, kernel.On, kernel.ARD: // any point is the image of a row
		m := k.(kernel.Embedding)
		return e.expand(m.Inner(), append(slices.Clip(maps), m.WithInner(nil)))
	case kernel.Composite:
		return e.join(k, maps)
	case kernel.Formula:
		if k.Form().Of != kernel.Dot || e.seen && !reflect.DeepEqual(maps, e.maps) {
			return nil, false
		}
		e.maps, e.seen, a = maps, true, constant(0)
		a[1] = 1
		return a.through(k.Form().Steps)
	}
	return nil, false
}

func (e *expander) join(k kernel.Composite, maps []kernel.Kernel) (series, bool) {
	rule, a := k.Rule(), constant(0)
	if rule.Join == kernel.Multiply {
		a[0] = 1
	}
	for _, part := range k.Parts() {
		switch b, ok := e.expand(part, maps); {
		case !ok || rule.Join == kernel.Cosine:
			return nil, false
		case rule.Join == kernel.Multiply:
			a = a.times(b)
		default:
			a = a.plus(b)
		}
	}
	return a.through(rule.Steps)
}

// estimateSeries fits the first coefficients of a kernel that is known only by its
// values, if those depend on x·y alone. A coefficient too small to be sure of is 0.
func (s *subject) estimateSeries() series {
	const nodes, trusted, radius, slack = 16, 6, 0.25, 1e-7
	stretch := func(x, y, _ []float64) { floats.Scale(2, x); floats.Scale(0.5, y) }
	if s.centre == nil || kernel.Stationary(s.kernel) || theorem(s.kernel) != "" {
		return nil
	}
	origin := *s
	if origin.centre = make([]float64, len(s.centre)); !origin.invariant(stretch) {
		return nil
	}
	powers, values := mat.NewDense(nodes, nodes, nil), make([]float64, nodes)
	for i := range values {
		t := math.Cos(math.Pi * (float64(i) + 0.5) / nodes)
		values[i] = s.eval(origin.point(t*math.Sqrt(radius)), origin.point(math.Sqrt(radius)))
		for n := range nodes {
			powers.Set(i, n, math.Pow(t, float64(n)))
		}
	}
	var fit mat.VecDense
	size := floats.Norm(values, math.Inf(1))
	// A last coefficient that is not negligible shows a function that is not smooth on this scale.
	if !simd.Finite(values) || fit.SolveVec(powers, mat.NewVecDense(nodes, values)) != nil || math.Abs(fit.AtVec(nodes-1))+math.Abs(fit.AtVec(nodes-2)) > slack*size {
		return nil
	}
	a := make(series, trusted)
	for n := range a {
		if math.Abs(fit.AtVec(n)) > slack*size {
			a[n] = fit.AtVec(n) / math.Pow(radius, float64(n))
		}
	}
	return a
}
