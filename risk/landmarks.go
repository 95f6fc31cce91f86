package risk

import (
	"context"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/gram"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/kernel"
)

// landmarks are Nyström's features, computed whenever they are needed. Their products are fused sums.
type landmarks struct {
	*gram.Nystrom
	kernel kernel.Kernel
	rows   *data.Set
}

func (l landmarks) width() int { return l.Landmarks.Len() }
func (l landmarks) cost() int  { return l.width() * l.rows.Len() }

func (l landmarks) terms(w []float64) terms {
	return terms{rows: l.Landmarks, coefficients: mapChunks(w, l.width(), l.Root.Backward)}
}

func (l landmarks) run(ctx context.Context, p pass) error {
	return p.inTurn(func() error {
		w, _ := splitBias(p.weights, len(p.weights)/p.outputs(), l.width())
		scores, err := kernelSums(ctx, l.kernel, l.Landmarks, l.terms(w).coefficients, l.rows, 0)
		copy(p.scores, scores)
		return err
	}, func() error {
		sums, err := kernelSums(ctx, l.kernel, l.rows, p.scores, l.Landmarks, 0)
		for k := 0; err == nil && k < p.outputs(); k++ {
			simd.AddScaled(p.part(p.sums, k), l.Root.Forward(p.part(sums, k)), 1)
		}
		return err
	})
}

func (l landmarks) fill(ctx context.Context, out *linalg.Dense, first int) error {
	rows, _ := out.Dims()
	return l.Features(ctx, out, l.rows.Slice(first, first+rows))
}

// factored are Nyström's features, held in memory.
type factored struct {
	landmarks
	factor *linalg.Dense
}

func (f factored) copyRow(x []float64, i int) { f.factor.CopyRow(x[:f.width()], i) }

func (f factored) run(ctx context.Context, p pass) error {
	return p.onPanels(ctx, f.width(), f.factor.Tall())
}

func (f factored) fill(ctx context.Context, out *linalg.Dense, first int) error {
	rows, _ := out.Dims()
	out.Copy(f.factor.Slice(first, first+rows, 0, f.width()))
	return ctx.Err()
}

// factor returns the rows' incomplete Cholesky factor, as features and as it is.
func (t *training) factor(ctx context.Context, rank int) (factored, *linalg.Incomplete, error) {
	l, f, err := t.landmarks(ctx, t.Set, linalg.Pivoting{Rank: rank})
	if err != nil {
		return factored{}, nil, err
	}
	return factored{l, f.Factor}, f, nil
}

// factorEmbedded is factor for rows that the dual has embedded already.
func (t *training) factorEmbedded(ctx context.Context, d *dual, rank int) (factored, *linalg.Incomplete, error) {
	embedded := t.on(d.rows)
	embedded.kernel = d.kernel
	f, incomplete, err := embedded.factor(ctx, rank)
	if err == nil {
		f.Landmarks = t.Subset(incomplete.Pivots) // the model's terms are rows as they came
	}
	return f, incomplete, err
}

// landmarks draws them among some of the rows.
func (t *training) landmarks(ctx context.Context, among *data.Set, p linalg.Pivoting) (landmarks, *linalg.Incomplete, error) {
	p.Weights, p.Seed = among.Weights, t.seed
	f, err := gram.LowRank(ctx, t.kernel, among, p)
	if err != nil {
		return landmarks{}, nil, err
	}
	if len(f.Pivots) == 0 {
		return landmarks{}, nil, data.Invalid("%s: the kernel is 0 on all of the %d rows that were drawn as possible landmarks", t.name, among.Len())
	}
	nystrom, err := gram.NewNystrom(t.kernel, among, f)
	return landmarks{nystrom, t.kernel, t.Set}, f, err
}

// Landmarks are drawn among from sampledRows to mostSampled rows each, since more would hardly
// give better ones. Each leaves at least landmarkMargin of its variance unexplained by those before.
const sampledRows, mostSampled, landmarkMargin = 2, 30, 1e-10

// candidates returns the positions, among n rows, of those that landmarks are drawn among.
func (t *training) candidates(ctx context.Context, n, rank int) ([]int, error) {
	const mostEntries = 1 << 24
	count := min(n, max(sampledRows*rank, min(mostSampled*rank, mostEntries/rank)))
	room := int((t.budget(ctx) - 3*linalg.SymmetricBytes(rank)) / int64(8*simd.RoundUp(rank, linalg.Lanes)))
	if least := min(n, sampledRows*rank); room < least {
		return nil, data.Invalid("%s: rank %d needs about %d MB of memory; allow that much, or lower the rank", t.name, rank, t.megabytes(ctx, least, rank))
	}
	return slices.Sorted(slices.Values(data.Draw(n, min(count, room), t.seed))), nil
}

// nystrom returns features of at most the given rank, which it holds in memory if they fit.
func (t *training) nystrom(ctx context.Context, rank int) (features, error) {
	among, err := t.candidates(ctx, t.Len(), rank)
	if err != nil {
		return nil, err
	}
	l, f, err := t.landmarks(ctx, t.Subset(among), linalg.Pivoting{Rank: rank, Tolerance: landmarkMargin})
	switch {
	case err != nil || rank > rankWithin(t.budget(ctx), t.Len()):
		return l, err
	case len(among) == t.Len():
		return factored{l, f.Factor}, nil
	}
	all := factored{l, linalg.NewDense(t.Len(), l.width())}
	return all, l.fill(ctx, all.factor, 0)
}

// megabytes returns the memory that would leave a budget for a factor of some rows.
func (t *training) megabytes(ctx context.Context, rows, rank int) int64 {
	lacking := linalg.DenseBytes(rows, rank) + 3*linalg.SymmetricBytes(rank) - t.budget(ctx)
	return (job.Memory(ctx)+lacking*4/3)>>20 + 1
}

// kernelSums returns Σ coefficient·k(x, row) for each set of coefficients and each row x of at, within tolerance.
func kernelSums(ctx context.Context, k kernel.Kernel, rows *data.Set, coefficients []float64, at *data.Set, tolerance float64) ([]float64, error) {
	outputs, n := len(coefficients)/rows.Len(), at.Len()
	matrix, err := data.NewDense(outputs, rows.Len(), coefficients)
	if err != nil {
		return nil, err
	}
	sums, err := gram.NewSums(k, rows, matrix, tolerance)
	if err != nil {
		return nil, err
	}
	values := make([]float64, outputs*n)
	return values, sums.Each(ctx, at, func(b gram.Batch) {
		for output := range outputs {
			for r, sum := range b.Output(output) {
				values[output*n+b.Rows[r]] = sum
			}
		}
	})
}
