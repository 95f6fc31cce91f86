package gp

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/par"
)

// doubts are the values of [Classification.Doubt] that are tried, from the greatest.
var doubts = [...]float64{1, 0.5, 0.25, 0.1, 0.05, 0.02, 0.01, 0.001}

func checkDoubt(doubt float64) error {
	if !(doubt >= 0 && doubt <= 1) {
		return data.Invalid("gpc: doubt is %v; it must be above 0 and at most 1", doubt)
	}
	return nil
}

// learnDoubt returns the share of the posterior's variance under which each row is best predicted from the others.
//
// Laplace's approximation is symmetric about the mode. Where classes hardly overlap, the true
// posterior is wide only away from the wrong side, so the whole variance gives far too timid probabilities.
func (m *Classifier) learnDoubt(ctx context.Context, rows *data.Set) (float64, error) {
	n, k := rows.Len(), len(m.Classes)
	losses := make([][len(doubts)]float64, n)
	err := m.eachCross(ctx, m.factors, rows, func(first int, prior []float64, cross *linalg.Dense) error {
		covariances, err := m.factors.amongClasses(ctx, prior, cross)
		if err != nil {
			return err
		}
		par.For(len(prior), func(r int) {
			i, means := first+r, make([]float64, k)
			for c := range len(m.Mode) / n {
				means[k-len(m.Mode)/n+c] = m.Mode[c*n+i]
			}
			losses[i] = heldOutLosses(means, covariances[r*k*k:][:k*k], int(rows.Target.Values[i]), rows.Weight(i))
		})
		return nil
	})
	total := make([]float64, len(doubts))
	for _, row := range losses {
		floats.Add(total, row[:])
	}
	// Less doubt must earn its place, or rows that are all predicted right would leave none.
	const margin = 1
	return doubts[max(0, slices.IndexFunc(total, func(loss float64) bool { return loss <= floats.Min(total)+margin }))], err
}

// amongClasses returns each row's covariance among the classes of an exact process. The first of two has the output 0.
func (f *factors) amongClasses(ctx context.Context, prior []float64, cross *linalg.Dense) ([]float64, error) {
	if f.coupled != nil {
		return f.coupled.covariances(ctx, prior, cross)
	}
	variances, err := f.variances(ctx, prior, cross)
	all := make([]float64, 4*len(prior))
	for i, variance := range variances[0] {
		all[4*i+3] = variance
	}
	return all, err
}

// heldOutLosses returns a training row's log loss at each of the doubts, had one copy of it been left out.
// With the gradient g and the curvature W of its log likelihood, that turns its posterior N(f, Σ) into
// N(f − C·g, C), where C = (I − Σ·W)⁻¹·Σ (Vehtari and others, 2016).
func heldOutLosses(means, covariance []float64, class int, weight float64) (losses [len(doubts)]float64) {
	k, out, p := len(means), min(weight, 1), chancesOf(means)
	w, slope := mat.NewDense(k, k, nil), floats.ScaleTo(make([]float64, k), -out, p)
	slope[class] += out
	w.Outer(-out, mat.NewVecDense(k, p), mat.NewVecDense(k, p))
	for c := range k {
		w.Set(c, c, w.At(c, c)+out*p[c])
	}
	var rest, cavity mat.Dense
	posterior := mat.NewDense(k, k, covariance)
	rest.Mul(posterior, w)
	for c := range k {
		rest.Set(c, c, rest.At(c, c)-1)
	}
	if rest.Scale(-1, &rest); cavity.Solve(&rest, posterior) != nil {
		return losses // the other rows say nothing of this one
	}
	for c := range means {
		means[c] -= floats.Dot(cavity.RawRowView(c), slope)
	}
	for j, doubt := range doubts {
		expectSoftmax(p, means, cavity.RawMatrix().Data, doubt)
		losses[j] = weight * math.Log(floats.Sum(p)/p[class])
	}
	return losses
}

// chancesOf returns the softmax of f.
func chancesOf(f []float64) []float64 {
	p, total := make([]float64, len(f)), floats.LogSumExp(f)
	for c := range p {
		p[c] = math.Exp(f[c] - total)
	}
	return p
}
