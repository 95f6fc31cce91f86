package risk

import (
	"context"
	"math"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/gram"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/job"
)

// These were measured on two cores with AVX-512.
const (
	// directRows is the most rows at which factoring is about as fast as iterating: some 25 ms.
	directRows = 2500
	// keptCost is the cost of an entry from which reading K from memory beats computing it again.
	// A product with several vectors reads it twice.
	keptCost, keptCostOfSeveral = 60, 160
	// outputCost is what each further output adds to the cost of an entry.
	outputCost = 4
	// exactWork is the most rows² × cost for which a fit is exact unasked: about a second for each product.
	exactWork = 2.5e11
	// lowRankWork is the most rows × rank² that a fit takes on unasked, about 20 seconds, and mostRank its largest rank.
	lowRankWork = 2e12
	mostRank    = 4000
	// negligible is the share of the trace of W·K below which λ leaves the dual equations too ill-conditioned.
	negligible = 1e-10
)

// newSpace chooses how to solve a problem. It sets t.rank if it has to approximate unasked.
func (t *training) newSpace(ctx context.Context, p problem) (space, error) {
	n := t.Len()
	if t.isLinear() && (t.X.Width() <= n || n > directRows || p.coupled > 1) {
		return t.primal(ctx, columns{t.X}.forProblem(p, t.budget(ctx)), p), nil
	}
	core, embedded, err := gram.Embedded(t.kernel, t.Set)
	if err != nil {
		return nil, err
	}
	diagonal, err := gram.Diagonal(core, embedded)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(diagonal, func(x float64) bool { return !(x >= 0 && x < math.Inf(1)) }); i >= 0 {
		return nil, gram.ExplainPivot(&linalg.PivotError{Index: i, Value: diagonal[i]}, t.Set)
	}
	trace := simd.Dot(diagonal, t.weights)
	switch {
	case trace == 0: // so is all of K
		return t.primal(ctx, columns{data.Zeros(n, max(1, t.X.Width()))}, p), nil
	case t.rank > 0 && t.rank < n && !t.isLinear():
		f, err := t.nystrom(ctx, t.rank)
		return t.primalOrError(ctx, f, err, p)
	case p.lambda < negligible*trace:
		return t.factoredSpace(ctx, p)
	case t.whole != nil:
		t.whole.lambda, t.whole.builtFor = p.lambda, nil
		return t.whole, nil
	}
	return t.exactSpace(ctx, p, &dual{originals: t.Set, rows: embedded, kernel: core, lambda: p.lambda, intercept: t.intercept})
}

func (t *training) primal(ctx context.Context, f features, p problem) space {
	return newPrimal(ctx, design{f, t.Len(), t.intercept}, p)
}

func (t *training) primalOrError(ctx context.Context, f features, err error, p problem) (space, error) {
	if err != nil {
		return nil, err
	}
	return t.primal(ctx, f, p), nil
}

// budget returns the bytes for matrices: most of what the rows and their encodings leave.
func (t *training) budget(ctx context.Context) int64 {
	memory := job.Memory(ctx)
	return max(memory/8, (memory-3*8*int64(t.X.Stored())-256*int64(t.Len()))*3/4)
}

// rankWithin returns the rank of the largest factor of some rows that fits in bytes, with three triangles of that rank.
func rankWithin(bytes int64, rows int) int {
	n := float64(rows)
	return int((math.Sqrt(n*n+0.75*float64(bytes)) - n) / 3)
}

// exactSpace completes the dual, unless the data is too large for it or turns out to have a low rank.
func (t *training) exactSpace(ctx context.Context, p problem, d *dual) (space, error) {
	basis, err := gram.NewBasis(d.kernel, d.rows)
	if err != nil {
		return nil, err
	}
	n, budget, triangle := t.Len(), t.budget(ctx), linalg.SymmetricBytes(t.Len())
	d.basis, d.factorSteps = basis, float64(n/rowsPerStep)
	if x := basis.Factor(); x != nil && x.IsSparse() && n > directRows && x.Width() > p.nearRank(n) {
		return t.sparseSpace(ctx, d, x, p)
	}
	cost := basis.Cost() + outputCost*float64(p.outputs-1)
	keep := (n <= directRows || cost > keptCostOfSeveral || (p.outputs == 1 && cost > keptCost)) && triangle <= budget*2/3
	if keep {
		budget -= triangle
	}
	d.mayFactor, d.mayQuit = p.coupled == 1 && triangle <= budget, t.mayApproximate()
	if !keep && t.mayApproximate() && float64(n)*float64(n)*cost > exactWork {
		return t.approximateSpace(ctx, p)
	}
	if x := basis.Factor(); n > directRows || !d.mayFactor || x != nil && 4*x.Width() < n && x.Width() < p.nearRank(n) {
		f, incomplete, err := t.factorEmbedded(ctx, d, max(1, min(p.nearRank(n), rankWithin(budget, n))))
		if err != nil || incomplete.Exact() {
			return t.primalOrError(ctx, f, err, p)
		}
		d.near, d.unexplained = f, incomplete.Residual
	}
	switch {
	case keep:
		d.matrix = linalg.NewSymmetric(n)
		if err = basis.Fill(ctx, d.matrix); d.near == nil {
			t.whole = d
		}
	case p.outputs == 1:
		d.fused, err = gram.New(ctx, d.kernel, d.rows, gram.Options{})
	default:
		d.nugget, err = gram.Nugget(ctx, d.kernel, d.rows)
	}
	return d, err
}

// sparseSpace completes the dual for K = X·Xᵀ with a wide and sparse X, such as the counts of a
// spectrum kernel. A product is then linear in the non-zeros, and so must the preconditioner be.
func (t *training) sparseSpace(ctx context.Context, d *dual, x *data.Matrix, p problem) (space, error) {
	// entriesPerStored is the number of entries of K that take as long as a non-zero takes in a step.
	const rank, entriesPerStored = 2 * linalg.Lanes, 20
	n := float64(t.Len())
	d.sparse, d.factorSteps = columns{x}, d.factorSteps*max(1, n*n/(entriesPerStored*(float64(x.Stored())+rank*n)))
	d.mayFactor = p.coupled == 1 && linalg.SymmetricBytes(t.Len()) <= t.budget(ctx)
	f, incomplete, err := t.factorEmbedded(ctx, d, max(1, rank/p.coupled))
	if err != nil {
		return nil, err
	}
	d.near, d.unexplained = f, incomplete.Residual
	return d, nil
}

// nearRank about balances making a preconditioner against the steps that it saves. Only the squared loss makes it just once.
func (p problem) nearRank(rows int) int {
	if p.quadratic() {
		return int(13 * math.Sqrt(float64(rows)))
	}
	return int(8*math.Sqrt(float64(rows))) / p.coupled
}

// mayApproximate reports whether the rank is left out, and the rows are many enough for landmarks to save anything.
func (t *training) mayApproximate() bool { return t.rank == 0 && t.Len() > mostRank }

// approximateSpace picks a rank, and tells the user unless the kernel turns out to have a lower one.
func (t *training) approximateSpace(ctx context.Context, p problem) (space, error) {
	n := t.Len()
	affordable := int(math.Sqrt(min(lowRankWork/float64(n), float64(t.budget(ctx))/(8*sampledRows+16))))
	t.rank = max(linalg.Lanes, min(n-1, mostRank, affordable)&^(linalg.Lanes-1))
	f, err := t.nystrom(ctx, t.rank)
	if all, held := f.(factored); err == nil && (!held || all.width() == t.rank) {
		job.Notice(ctx, "an exact fit of these %d rows would take too much time or memory, so %s uses at most %d of them as landmarks; a larger rank is more accurate, and rank=%d is exact",
			n, t.name, t.rank, n)
	}
	return t.primalOrError(ctx, f, err, p)
}

// factoredSpace factors K to its numerical rank, which serves any λ.
func (t *training) factoredSpace(ctx context.Context, p problem) (space, error) {
	rank := rankWithin(t.budget(ctx), t.Len())
	if rank < t.Len() && t.mayApproximate() {
		return t.approximateSpace(ctx, p)
	}
	f, incomplete, err := t.factor(ctx, max(1, rank))
	if err != nil || incomplete.Exact() {
		return t.primalOrError(ctx, f, err, p)
	}
	return nil, data.Invalid("%s: with lambda so near 0 beside the kernel's values, these %d rows need up to %d MB of memory; allow that much, raise lambda, or give a rank",
		t.name, t.Len(), t.megabytes(ctx, t.Len(), t.Len()))
}
