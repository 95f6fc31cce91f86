package svm

import (
	"context"
	"math"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/qp"
)

// A regression holds what the regressors share.
type regression struct {
	*training
	name                string
	c                   float64
	leftOut, indefinite bool    // c, and the kernel
	mean, spread        float64 // of the target
}

func newRegression(name string, t *training, c float64) (*regression, error) {
	if err := checkCost(name, c); err != nil {
		return nil, err
	}
	if t.Target.Labels != nil {
		return nil, data.Invalid("%s: the target holds labels such as %q, and %s predicts numbers; use a classifier such as svc", t.Place(0), t.Target.Labels[0], name)
	}
	r := &regression{training: t, name: name, c: c, leftOut: c == 0, indefinite: indefinite(t.kernel)}
	r.mean, r.spread, _ = kernel.TargetMoments(t.Set)
	const widest = 1e30 // coefficients have the target's size, and the solver holds them in float32
	if !(r.spread < widest) || t.Target.VariesBelow(1/widest) {
		return nil, data.Invalid("the target's values are too large or too small to compute with; scale them by a constant")
	}
	if r.spread == 0 {
		r.spread = 1
	}
	if c == 0 {
		r.c = kernel.Tidy(r.spread * t.unitCost())
	}
	return r, nil
}

// problem gives each row a variable in [0, C] for targets above the tube, and one in [−C, 0] for those below.
func (r *regression) problem(epsilon float64) qp.Problem {
	n := r.Len()
	p := r.newProblem(2)
	for i, y := range r.Target.Values {
		p.Target[i], p.Upper[i] = y-r.mean-epsilon, r.c*r.Weight(i)
		p.Target[n+i], p.Lower[n+i] = y-r.mean+epsilon, -p.Upper[i]
	}
	return p
}

// machine completes a problem whose tube is known: its coefficients sum to 0, and the multiplier is the bias.
func (r *regression) machine(p qp.Problem, epsilon float64) machine {
	p.Sums, p.Tolerance = []float64{0}, fixedTolerance(r.tolerance(epsilon))
	return machine{p, func(sol *qp.Solution) reading { return r.read(&p, sol, sol.Multipliers[0], epsilon) }, adviseScaling}
}

// read takes the solution's K·β less level as the distance from the mean.
func (r *regression) read(p *qp.Problem, sol *qp.Solution, level, epsilon float64) reading {
	o := reading{Scale: 1, Bias: r.mean - level, Objective: sol.Objective, Gap: sol.Gap, Width: epsilon}
	if r.indefinite || simd.Dot(sol.Coefficients, sol.Product) < 0 {
		o.Misfit = misfit(p, sol, level)
	}
	return o
}

// tolerance follows the target's spread. A narrow tube asks for a closer fit,
// and cuts it by up to ten.
func (r *regression) tolerance(epsilon float64) float64 {
	return r.tol * min(r.spread, max(100*epsilon, r.spread/10))
}

// plan takes the complete settings as a function of c.
func (r *regression) plan(with func(c float64) formulation, build func() machine) *plan {
	return &plan{
		settings: with(r.c), machines: 1,
		build: func(int, qp.Problem) machine { return build() },
		wrap:  func(m Machines) model.Model { return &Regressor{m} },
		review: func(ctx context.Context, first *run, results []result) (model.Model, error) {
			return r.review(ctx, first, results, with)
		},
	}
}

func checkCost(name string, c float64) error {
	if !(c >= 0) || math.IsInf(c, 1) {
		return data.Invalid("%s: c is %v; it must be a finite number above 0", name, c)
	}
	return nil
}
