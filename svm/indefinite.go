package svm

import (
	"context"
	"math"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/qp"
)

// A left-out c is divided by costStep at a time, at most costSteps times.
const costStep, costSteps = 3, 16

// review deals with a kernel that is not positive definite. Past some c the coefficients run to their
// bounds along its negative curvature, and the loss, which would otherwise fall as c rises, grows without limit.
func (r *regression) review(ctx context.Context, best *run, results []result, with func(c float64) formulation) (model.Model, error) {
	lossShare := func() float64 { return results[0].Reading.Misfit }
	for c, step := r.c, 0; r.leftOut && lossShare() > 0 && step < costSteps; step++ {
		c = kernel.Tidy(c / costStep)
		next, tried, err := best.retry(ctx, with(c))
		if err != nil {
			return nil, err
		}
		if lossShare() <= 1 && tried[0].Reading.Misfit >= lossShare() {
			break
		}
		best, results = next, tried
	}
	if lossShare() > 1+misfitSlack {
		return nil, data.Invalid("%s: the kernel is not positive definite, and at this c the fit is worse than the mean on its own rows, "+
			"with %.3g times the loss; lower c or leave it out, or use a kernel such as rbf", r.name, lossShare())
	}
	return best.accept(results)
}

// misfitSlack passes a fit that is all but constant.
const misfitSlack = 0.05

// indefinite reports whether k has a part that is known not to be positive definite.
func indefinite(k kernel.Kernel) bool { return kernel.Has[kernel.Tanh](k) || kernel.Has[kernel.Box](k) }

// misfit returns the loss of K·β − level as a share of that of 0, which is the mean.
func misfit(p *qp.Problem, sol *qp.Solution, level float64) float64 {
	loss, meanLoss := 0.0, math.SmallestNonzeroFloat64
	for v, t := range p.Target {
		miss := t - (sol.Product[v%len(p.Rows)] - level)
		loss, meanLoss = loss+max(miss*p.Lower[v], miss*p.Upper[v]), meanLoss+max(t*p.Lower[v], t*p.Upper[v])
	}
	return loss / meanLoss
}
