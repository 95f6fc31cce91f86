package gp

import (
	"context"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/gram"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/job"
)

// spanned is the share of its variance that a row may keep unexplained and still add nothing but rounding errors.
const spanned = 1e-11

// candidateCount returns the number of rows that m inducing rows are chosen among.
// It does not depend on the memory budget, so that a complete spec gives the same model anywhere.
func candidateCount(n, m int) int {
	const mostPerInducing, mostEntries = 100, 1 << 23
	return min(n, max(m+m/2, min(mostPerInducing*m, mostEntries/m)))
}

// pivots draws at most m rows, each with a chance that grows with the variance
// which the others leave unexplained there. That brings the bound near the exact
// evidence without moving the rows by gradient (Burt, Rasmussen and van der Wilk 2020).
func (t *training) pivots(ctx context.Context, m int, tolerance float64) ([]int, error) {
	candidates := t.randomRows(candidateCount(t.rows.Len(), m))
	among := t.rows.Subset(candidates)
	f, err := gram.LowRank(ctx, t.prior.covariance(), among, linalg.Pivoting{Rank: m, Tolerance: tolerance, Weights: among.Weights, Seed: t.seed})
	if err != nil {
		return nil, err
	}
	if len(f.Pivots) == 0 {
		return nil, data.Invalid("the kernel is 0 on all of the %d rows that were drawn as possible inducing rows", among.Len())
	}
	rows := make([]int, len(f.Pivots))
	for k, pivot := range f.Pivots {
		rows[k] = candidates[pivot]
	}
	return rows, nil
}

func (t *training) inducingRows(ctx context.Context) ([]int, error) {
	job.Progress(ctx, "choosing inducing rows", 0)
	return t.pivots(ctx, min(t.inducing, t.rows.Len()), spanned)
}

// chooseInducing sets the number of inducing rows: the most, unless fewer leave
// far less unexplained than a row can show.
func (t *training) chooseInducing(ctx context.Context, most int) error {
	const mostTried, negligible, margin = 2048, 0.01, 1.5
	tried := min(most, mostTried)
	size, err := t.priorVariance()
	if err != nil {
		return err
	}
	enough, err := t.pivots(ctx, tried, min(negligible, max(spanned, negligible*t.resolution(t.prior)/size)))
	if err != nil {
		return err
	}
	if t.inducing = most; len(enough) < tried {
		t.inducing = min(most, simd.RoundUp(int(margin*float64(len(enough))), linalg.Lanes))
	}
	t.announce(ctx)
	return nil
}
