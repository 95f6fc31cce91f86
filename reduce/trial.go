package reduce

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/simd"
)

// A trial follows a block through one round, on the rows of the pool alone. It is a Cholesky
// factorisation of their unexplained kernel, which computes only the columns of its pivots.
type trial struct {
	*block
	inPool, inBlock []int // the positions of each row that both have
	square          *linalg.Dense
	// For each of those rows, p(x) and the residuals after the pivots so far.
	distances []float64
	residuals [][]float64
	// taken lists the round's pivots, at their places in the pursuit's order, and columns has their part of the factor.
	taken, at []int
	columns   [][]float64
}

func (b *block) try(ctx context.Context, pool []int) (_ *trial, err error) {
	t := &trial{block: b}
	for k, row := range pool {
		if i, found := slices.BinarySearch(b.rows, row); found {
			t.inPool, t.inBlock = append(t.inPool, k), append(t.inBlock, i)
		}
	}
	if t.inPool == nil {
		return t, nil
	}
	if t.square, err = b.unexplained(ctx, b.set.Subset(t.inBlock), b.basis().Gather(t.inBlock), t.inBlock); err != nil {
		return nil, err
	}
	t.distances, t.residuals = make([]float64, len(t.inBlock)), make([][]float64, len(t.inBlock))
	for k, i := range t.inBlock {
		t.distances[k], t.residuals[k] = t.square.At(k, k), b.residual.Row(i)
		// The pool is drawn by these, so a row that proves useless here is not drawn again.
		b.distance[i], b.misfit[i] = t.distances[k], t.misfitOf(k)
	}
	return t, nil
}

func (t *trial) misfitOf(k int) float64 { return simd.Dot(t.residuals[k], t.residuals[k]) }

func (t *trial) addGains(gains []float64) {
	for k, i := range t.inBlock {
		gains[t.inPool[k]] += t.gain(i, t.misfitOf(k), t.distances[k])
	}
}

// take eliminates a row of the pool, if it is the block's and adds to its span.
func (t *trial) take(member, place int) {
	k, found := slices.BinarySearch(t.inPool, member)
	if !found || t.isSpanned(t.inBlock[k], t.distances[k]) {
		return
	}
	column, length, residual := t.square.Row(k), math.Sqrt(t.distances[k]), slices.Clone(t.residuals[k])
	for _, earlier := range t.columns {
		simd.AddScaled(column, earlier, -earlier[k])
	}
	floats.Scale(1/length, column)
	for r, along := range column {
		t.distances[r] -= along * along
		simd.AddScaled(t.residuals[r], residual, -along/length)
	}
	t.distances[k] = 0
	t.taken, t.at, t.columns = append(t.taken, t.inBlock[k]), append(t.at, place), append(t.columns, column)
}

// commit brings all the block's rows up to date.
func (t *trial) commit(ctx context.Context) error {
	if t.taken == nil {
		return ctx.Err()
	}
	return t.add(ctx, t.taken, t.at)
}
