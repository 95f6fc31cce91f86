package svm

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
)

// largestNu returns the largest ν that every machine can meet, and names the machine that sets it.
func (t *training) largestNu(weights []float64) (limit float64, tightest string) {
	totals, all := make([]float64, len(t.classes)), 0.0
	for i, c := range t.class {
		totals[c], all = totals[c]+weights[i], all+weights[i]
	}
	limit = math.Inf(1)
	var worst [2]int
	for _, pair := range t.pairs {
		a, b := all-totals[pair[1]], totals[pair[1]]
		if pair[0] != rest {
			a = totals[pair[0]]
		}
		if nu := 2 * min(a, b) / (a + b); nu < limit {
			limit, worst = nu, pair
		}
	}
	return limit, t.describe(worst)
}

func checkNu(name string, nu float64) error {
	if !(nu >= 0 && nu <= 1) {
		return data.Invalid("%s: nu is %v; it must be above 0 and at most 1", name, nu)
	}
	return nil
}

// The default ν must leave the margin that hardestCost times the default C would. A thinner one is fitted to noise.
const hardestCost = 100

// A defaultNu is a [NuSVC] whose ν was left out, and is tried at half its limit.
type defaultNu struct {
	settings        NuSVC
	weights         []float64
	limit, thinnest float64
}

// review replaces a ν that left too thin a margin. The machines of [SVC] always
// have one, and each is the ν-machine whose ν is Σ|β|/(C·n).
func (d defaultNu) review(ctx context.Context, r *run, results []result) (model.Model, error) {
	if !slices.ContainsFunc(results, func(res result) bool { return res.Reading.Width < d.thinnest }) {
		return r.accept(results)
	}
	s, c, share := d.settings, r.unitCost(), 0.5 // of the limit
	_, results, err := r.retry(ctx, SVC{C: c, ClassWeight: s.ClassWeight, Tol: s.Tol, Gap: s.Gap, Solver: s.Solver})
	if err != nil {
		return nil, err
	}
	for k := range results {
		negative, positive := r.sides(k)
		sum, reading := floats.Norm(results[k].Coefficients, 1), &results[k].Reading
		share = max(share, sum/(c*(sumOver(d.weights, negative)+sumOver(d.weights, positive))*d.limit))
		reading.Objective, reading.Width = reading.Objective+sum, 1/c
	}
	const reach = 0.95 // at 1, the smaller class is all margin errors
	if share <= reach && r.compress == nil {
		s.Nu = kernel.Tidy(math.Ceil(100*share) / 100 * d.limit)
		if r, results, err = r.retry(ctx, s); err != nil {
			return nil, err
		}
		return r.accept(results)
	}
	job.Notice(ctx, "nusvc: no one nu leaves a margin here, so each pair of classes has that of svc(c=%v); class_weight=balanced helps a rare class", c)
	s.Nu = 0
	r.settings = r.asFitted(s)
	return r.accept(results)
}

func sumOver(weights []float64, rows []int32) (total float64) {
	for _, i := range rows {
		total += weights[i]
	}
	return total
}
