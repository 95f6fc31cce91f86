package svm

import (
	"math"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/qp"
)

// A regression holds what the regressors share.
type regression struct {
	*training
	c            float64
	mean, spread float64 // of the target
}

func newRegression(name string, t *training, c float64) (*regression, error) {
	if err := checkCost(name, c); err != nil {
		return nil, err
	}
	if t.Target.Labels != nil {
		return nil, data.Invalid("%s: the target holds labels such as %q, and %s predicts numbers; use a classifier such as svc", t.Place(0), t.Target.Labels[0], name)
	}
	r := &regression{training: t, c: c}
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
	p := newProblem(data.Positions[int32](0, n), 2*n)
	for i, y := range r.Target.Values {
		p.Target[i], p.Upper[i] = y-r.mean-epsilon, r.c*r.Weight(i)
		p.Target[n+i], p.Lower[n+i] = y-r.mean+epsilon, -p.Upper[i]
	}
	return p
}

// machine completes a problem whose tube is known: its coefficients sum to 0, and the multiplier is the bias.
func (r *regression) machine(p qp.Problem, epsilon float64) machine {
	p.Sums, p.Tolerance = []float64{0}, fixedTolerance(r.tolerance(epsilon))
	return machine{p, func(sol *qp.Solution) outcome {
		return outcome{scale: 1, bias: r.mean - sol.Multipliers[0], objective: sol.Objective, gap: sol.Gap, width: epsilon}
	}, adviseScaling}
}

// tolerance follows the target's spread. A narrow tube asks for a closer fit,
// and cuts it by up to ten.
func (r *regression) tolerance(epsilon float64) float64 {
	return r.tol * min(r.spread, max(100*epsilon, r.spread/10))
}

func (r *regression) plan(settings model.Estimator, build func() machine) *plan {
	return &plan{settings, 1, func(int) machine { return build() }, func(m Machines) model.Model { return &Regressor{m} }}
}

func checkCost(name string, c float64) error {
	if !(c >= 0) || math.IsInf(c, 1) {
		return data.Invalid("%s: c is %v; it must be a finite number above 0", name, c)
	}
	return nil
}
