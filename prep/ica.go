package prep

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/job"
)

// ICA replaces the measurements by independent components ic1, ic2, …, the
// least Gaussian first. It whitens as [Whiten] does, and then finds the rotation
// W by the symmetric FastICA of Hyvärinen (1999), which repeats
//
//	W ← E[tanh(Wz)·zᵀ] − diag(E[1 − tanh²(Wz)])·W,  W ← (WWᵀ)^(−1/2)·W.
//
// A rotation keeps distances and dot products, so it matters where columns are
// read, or weighted, one by one.
type ICA struct {
	// Components keeps only so many principal components. Left out, all are kept.
	Components int `json:"components,omitempty"`
	// Seed picks the first rotation.
	Seed uint64 `json:"seed,omitempty"`
}

const (
	icaRounds = 200
	// icaTolerance bounds 1 − cos of the angle that any axis turns in the last round.
	icaTolerance = 1e-10
	// gaussianLogCosh is E[ln cosh u] for a standard normal u.
	gaussianLogCosh = 0.374567207491438
)

// Fit implements [Step].
func (c ICA) Fit(ctx context.Context, d *data.Set) (Transform, error) {
	d, err := numericRows(ctx, d)
	if err != nil {
		return nil, err
	}
	p, err := whiten(ctx, "ica", source{Set: d}, c.Components)
	if err != nil {
		return nil, err
	}
	white, err := p.components(ctx, d.X)
	if err != nil {
		return nil, err
	}
	z := newWhiteRows(white, d)
	rotation, err := c.rotation(ctx, z)
	if err != nil {
		return nil, err
	}
	var mixed mat.Dense
	mixed.Mul(rotation, asDense(p.Axes))
	var axes []float64
	for _, k := range z.leastGaussianFirst(rotation) {
		axis := mixed.RawRowView(k)
		floats.Scale(leadingSign(axis), axis)
		axes = append(axes, axis...)
	}
	p.Prefix = "ic"
	p.Axes, err = data.NewDense(p.Axes.Len(), p.Axes.Width(), axes)
	return p, err
}

func asDense(x *data.Matrix) *mat.Dense {
	_, _, values := x.Arrays()
	return mat.NewDense(x.Len(), x.Width(), values)
}

// whiteRows are the rows z, with their shares of the weight and room for W·zᵀ.
type whiteRows struct {
	*linalg.Tall
	width          int
	share, sources []float64
}

func newWhiteRows(white *data.Matrix, d *data.Set) whiteRows {
	z := whiteRows{width: white.Width(), share: make([]float64, d.Len()), sources: simd.Make[float64](white.Stored())}
	z.Tall = linalg.NewTall(white.Len(), z.width, func(i int) []float64 { return white.Row(i).Values })
	for i := range z.share {
		z.share[i] = d.Weight(i)
	}
	floats.Scale(1/d.TotalWeight(), z.share)
	return z
}

// eachSource visits each component's values at the rows, which it may overwrite, from several goroutines.
func (z whiteRows) eachSource(w *mat.Dense, visit func(k int, source []float64)) {
	z.MulVecs(z.sources, w.RawMatrix().Data)
	par.For(z.width, func(k int) { visit(k, z.sources[k*len(z.share):][:len(z.share)]) })
}

func (c ICA) rotation(ctx context.Context, z whiteRows) (*mat.Dense, error) {
	width := z.width
	random := rand.New(rand.NewPCG(c.Seed, 0))
	start := mat.NewDense(width, width, nil)
	start.Apply(func(_, _ int, _ float64) float64 { return random.NormFloat64() }, start)
	w, err := orthogonalize(ctx, start)
	if err != nil {
		return nil, err
	}
	for round := range icaRounds {
		job.Progress(ctx, "ica", float64(round)/icaRounds)
		next, err := orthogonalize(ctx, z.fixedPoint(w))
		if err != nil {
			return nil, err
		}
		turn := 0.0
		for k := range width {
			turn = max(turn, 1-math.Abs(floats.Dot(w.RawRowView(k), next.RawRowView(k))))
		}
		if w = next; turn < icaTolerance {
			return w, nil
		}
	}
	job.Notice(ctx, "ica: some components did not settle in %d rounds, as happens when they are Gaussian; they are uncorrelated, but their directions mean little", icaRounds)
	return w, nil
}

// fixedPoint returns the next W before it is made orthogonal.
func (z whiteRows) fixedPoint(w *mat.Dense) *mat.Dense {
	slope := make([]float64, z.width)
	z.eachSource(w, func(k int, source []float64) {
		simd.Tanh(source)
		squares := 0.0
		for i, g := range source {
			source[i] = z.share[i] * g
			squares += source[i] * g
		}
		slope[k] = 1 - squares
	})
	next := mat.NewDense(z.width, z.width, z.VecMuls(z.sources))
	for k, s := range slope {
		floats.AddScaled(next.RawRowView(k), -s, w.RawRowView(k))
	}
	return next
}

// orthogonalize returns the orthogonal matrix nearest to w = UΣVᵀ, which is UVᵀ even where w is singular.
func orthogonalize(ctx context.Context, w *mat.Dense) (*mat.Dense, error) {
	// gonum cannot be stopped, so on cancellation it is left to finish alone.
	svd, done := new(mat.SVD), make(chan bool, 1)
	go func() { done <- svd.Factorize(w, mat.SVDThin) }()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case ok := <-done:
		if !ok {
			return nil, errNoDecomposition()
		}
	}
	var u, v, nearest mat.Dense
	svd.UTo(&u)
	svd.VTo(&v)
	nearest.Mul(&u, v.T())
	return &nearest, ctx.Err()
}

// leastGaussianFirst orders the rows of w by how far E[ln cosh] of their component is from a Gaussian's.
func (z whiteRows) leastGaussianFirst(w *mat.Dense) []int {
	order, distance := data.Positions[int](0, z.width), make([]float64, z.width)
	z.eachSource(w, func(k int, source []float64) {
		mean := -math.Ln2
		for i, u := range source {
			mean, source[i] = mean+z.share[i]*math.Abs(u), -2*math.Abs(u)
		}
		simd.Exp(source)
		for i, small := range source {
			mean += z.share[i] * math.Log(1+small)
		}
		distance[k] = math.Abs(mean - gaussianLogCosh)
	})
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(distance[b], distance[a]) })
	return order
}
