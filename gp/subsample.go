package gp

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/gram"
	"github.com/kernfit/kernfit/internal/linalg"
)

// shuffled returns some rows in random order. A longer list starts with any shorter one.
func (t *training) shuffled(count int) []int {
	if t.order != nil {
		return t.order[:count]
	}
	return data.Draw(t.rows.Len(), count, t.seed)
}

// randomRows returns some rows in their own order, which reads memory forwards.
func (t *training) randomRows(count int) []int {
	return slices.Sorted(slices.Values(t.shuffled(count)))
}

// priorVariance estimates the mean of k(x, x).
func (t *training) priorVariance() (float64, error) {
	const mostRows = 2048
	d := t.rows.Subset(t.randomRows(min(mostRows, t.rows.Len())))
	diagonal, err := gram.Diagonal(t.prior.covariance(), d)
	if err != nil {
		return 0, err
	}
	return stat.Mean(diagonal, d.Weights), nil
}

// subsample returns rows to learn from. Half are spread at random, and show the
// long lengths. The others lie in patches that are as dense as all the rows, and show the
// short lengths and the noise. The choice ignores the targets, so it does not bias the likelihood.
func (t *training) subsample(ctx context.Context, count int) (*data.Set, error) {
	const patches, mostSearched = 8, 1 << 18
	if count == t.rows.Len() {
		return t.rows, nil
	}
	order := t.shuffled(min(t.rows.Len(), mostSearched))
	chosen, others := slices.Clone(order[:count-count/2]), order[count-count/2:]
	distances, err := t.distances(ctx, others, chosen[:patches])
	if err != nil {
		return nil, err
	}
	free := data.Positions[int](0, len(others))
	for patch := 0; patch < patches && ctx.Err() == nil; patch++ {
		slices.SortFunc(free, func(a, b int) int { return cmp.Compare(distances.At(a, patch), distances.At(b, patch)) })
		size := (count - len(chosen)) / (patches - patch)
		for _, k := range free[:size] {
			chosen = append(chosen, others[k])
		}
		free = free[size:]
	}
	slices.Sort(chosen)
	return t.rows.Subset(chosen), ctx.Err()
}

// distances returns the kernel's squared distance from each row to each centre, less a constant for that centre.
func (t *training) distances(ctx context.Context, rows, centres []int) (*linalg.Dense, error) {
	d := t.rows.Subset(rows)
	basis, err := gram.NewBasis(t.prior.kernel, t.rows.Subset(centres))
	if err != nil {
		return nil, err
	}
	distances := linalg.NewDense(len(rows), len(centres))
	if err := basis.Cross(ctx, distances, d); err != nil {
		return nil, err
	}
	diagonal, err := gram.Diagonal(t.prior.kernel, d)
	for i, own := range diagonal {
		for j := range centres {
			distances.Set(i, j, own-2*distances.At(i, j))
		}
	}
	return distances, err
}
