package reduce

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A trial follows a block through one round, on the rows of the pool alone.
type trial struct {
	*block
	inPool, inBlock []int // the positions of each row that both have
	// state has for each such row the unexplained kernel with all of them, and then its residuals.
	state [][]float64
	// taken lists the round's pivots, and at their places in the pursuit's order.
	taken, at []int
}

func (b *block) try(ctx context.Context, pool []int) (*trial, error) {
	t := &trial{block: b}
	for k, row := range pool {
		if i, found := slices.BinarySearch(b.rows, row); found {
			t.inPool, t.inBlock = append(t.inPool, k), append(t.inBlock, i)
		}
	}
	if t.inPool == nil {
		return t, nil
	}
	square, err := b.unexplained(ctx, b.set.Subset(t.inBlock), b.basis().Gather(t.inBlock), t.inBlock)
	if err != nil {
		return nil, err
	}
	for k, i := range t.inBlock {
		t.state = append(t.state, append(square.Row(k), b.residual.Row(i)...))
		// The pool is drawn by these, so a row that proves useless here is not drawn again.
		b.distance[i], b.misfit[i] = t.state[k][k], t.misfitOf(k)
	}
	return t, nil
}

func (t *trial) misfitOf(k int) float64 {
	residual := t.state[k][len(t.inBlock):]
	return floats.Dot(residual, residual)
}

func (t *trial) addGains(gains []float64) {
	for k, i := range t.inBlock {
		gains[t.inPool[k]] += t.gain(i, t.misfitOf(k), t.state[k][k])
	}
}

// take eliminates a row of the pool, if it is the block's and adds to its span.
func (t *trial) take(member, place int) {
	k, found := slices.BinarySearch(t.inPool, member)
	if !found || t.isSpanned(t.inBlock[k], t.state[k][k]) {
		return
	}
	pivot := slices.Clone(t.state[k])
	for _, row := range t.state {
		floats.AddScaled(row, -row[k]/pivot[k], pivot)
	}
	t.taken, t.at = append(t.taken, t.inBlock[k]), append(t.at, place)
}

// commit brings all the block's rows up to date.
func (t *trial) commit(ctx context.Context) error {
	if t.taken == nil {
		return ctx.Err()
	}
	return t.add(ctx, t.taken, t.at)
}
