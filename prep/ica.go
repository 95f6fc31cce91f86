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
	"github.com/kernfit/kernfit/internal/par"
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
	z, share := asDense(white), make([]float64, d.Len())
	for i := range share {
		share[i] = d.Weight(i)
	}
	floats.Scale(1/floats.Sum(share), share)
	rotation, err := c.rotation(ctx, z, share)
	if err != nil {
		return nil, err
	}
	var mixed mat.Dense
	mixed.Mul(rotation, asDense(p.Axes))
	var axes []float64
	for _, k := range leastGaussianFirst(z, rotation, share) {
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

// rotation iterates on the white rows z, whose weights share sum to 1.
func (c ICA) rotation(ctx context.Context, z *mat.Dense, share []float64) (*mat.Dense, error) {
	_, width := z.Dims()
	random := rand.New(rand.NewPCG(c.Seed, 0))
	start := mat.NewDense(width, width, nil)
	start.Apply(func(_, _ int, _ float64) float64 { return random.NormFloat64() }, start)
	w, err := orthogonalize(ctx, start)
	if err != nil {
		return nil, err
	}
	var sources mat.Dense
	for round := range icaRounds {
		job.Progress(ctx, "ica", float64(round)/icaRounds)
		sources.Mul(w, z.T())
		next, err := orthogonalize(ctx, fixedPoint(w, &sources, z, share))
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

// fixedPoint returns the next W before it is made orthogonal. It overwrites sources, which is W·zᵀ.
func fixedPoint(w, sources, z *mat.Dense, share []float64) *mat.Dense {
	width, _ := w.Dims()
	slope := make([]float64, width)
	par.For(width, func(k int) {
		source, sum := sources.RawRowView(k), 0.0
		for i, u := range source {
			g := math.Tanh(u)
			source[i], sum = share[i]*g, sum+share[i]*(1-g*g)
		}
		slope[k] = sum
	})
	var next mat.Dense
	next.Mul(sources, z)
	for k, s := range slope {
		floats.AddScaled(next.RawRowView(k), -s, w.RawRowView(k))
	}
	return &next
}

// orthogonalize returns the orthogonal matrix nearest to w = UΣVᵀ, which is UVᵀ even where w is singular.
func orthogonalize(ctx context.Context, w *mat.Dense) (*mat.Dense, error) {
	var svd mat.SVD
	if err := factorize(ctx, func() bool { return svd.Factorize(w, mat.SVDThin) }); err != nil {
		return nil, err
	}
	var u, v, nearest mat.Dense
	svd.UTo(&u)
	svd.VTo(&v)
	nearest.Mul(&u, v.T())
	return &nearest, nil
}

// leastGaussianFirst orders the rows of w by how far E[ln cosh] of their component is from a Gaussian's.
func leastGaussianFirst(z, w *mat.Dense, share []float64) []int {
	var sources mat.Dense
	sources.Mul(w, z.T())
	width, _ := w.Dims()
	order, distance := make([]int, width), make([]float64, width)
	for k := range order {
		mean := 0.0
		for i, u := range sources.RawRowView(k) {
			mean += share[i] * (math.Abs(u) + math.Log1p(math.Exp(-2*math.Abs(u))) - math.Ln2)
		}
		order[k], distance[k] = k, math.Abs(mean-gaussianLogCosh)
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(distance[b], distance[a]) })
	return order
}
