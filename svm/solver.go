package svm

import (
	"cmp"
	"context"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/gram"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/qp"
)

// A Solver is [SMO], [Interior] or [LowRank].
type Solver interface{ method() qp.Method }

// SMO is chunked sequential minimal optimisation, the fastest solver on all but ill-conditioned problems.
type SMO struct{}

func (SMO) method() qp.Method { return qp.SMO }

// Interior is a primal-dual interior-point method, which solves to all digits. Beyond 100 rows, the default
// solver first finds those that are pressed against a bound, and it takes the other m, in time m³ and 8·m² bytes.
// It needs a positive semidefinite kernel.
type Interior struct{}

func (Interior) method() qp.Method { return qp.Interior }

// LowRank is [Interior] on a pivoted incomplete Cholesky factor of the kernel
// matrix. It takes time n·Rank², and its model has only Rank rows. It is exact at full rank.
type LowRank struct {
	// Rank defaults to 200.
	Rank int `json:"rank,omitempty"`
	// Seed draws the pivots.
	Seed uint64 `json:"seed,omitempty"`
}

const defaultRank = 200

func (LowRank) method() qp.Method { return qp.Interior }

// prepare turns the run into a linear one on the factor's rows, whose weights it then puts on the pivots.
func (l LowRank) prepare(ctx context.Context, r *run) error {
	rank := min(l.Rank, r.Len())
	if rank < 0 {
		return data.Invalid("lowrank: rank is %d; it must be at least 1", l.Rank)
	}
	if need := 2 * linalg.DenseBytes(r.Len(), rank); need > job.Memory(ctx) {
		return data.Invalid("lowrank: rank %d on %d rows needs %.1f GB, which is more than the memory budget; raise that, or lower the rank", rank, r.Len(), float64(need)/(1<<30))
	}
	f, err := gram.LowRank(ctx, r.kernel, r.Set, linalg.Pivoting{Rank: rank, Weights: r.Weights, Seed: l.Seed})
	if err != nil {
		return err
	}
	if rank = len(f.Pivots); rank == 0 {
		return data.Invalid("lowrank: the kernel is 0 on every row")
	}
	values := simd.Make[float64](r.Len() * rank)
	par.Ranges(r.Len(), par.Grain(rank), func(from, to int) {
		for i := from; i < to; i++ {
			f.Factor.CopyRow(values[i*rank:][:rank], i)
		}
	})
	x, err := data.NewDense(r.Len(), rank, values)
	if err != nil {
		return err
	}
	root, pivots, order := f.Root(), f.Pivots, data.Positions[int32](0, rank)
	slices.SortFunc(order, func(a, b int32) int { return r.compareRows(pivots[a], pivots[b]) })
	r.compress = func(res *result) {
		w := make([]float64, rank)
		for k, i := range res.Rows {
			x.Row(int(i)).AddTo(w, res.Coefficients[k])
		}
		coefficients := root.Backward(w)
		res.Rows, res.Coefficients = nil, nil
		for _, k := range order {
			res.Rows, res.Coefficients = append(res.Rows, int32(pivots[k])), append(res.Coefficients, coefficients[k])
		}
	}
	r.matrix, err = gram.New(ctx, kernel.Linear{}, &data.Set{X: x}, gram.Options{})
	return err
}

// compareRows orders training rows as an expansion holds them: by class, and then by position.
func (c *classification) compareRows(i, j int) int {
	if c.class == nil {
		return cmp.Compare(i, j)
	}
	return cmp.Or(cmp.Compare(c.class[i], c.class[j]), cmp.Compare(i, j))
}
