package risk

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/gram"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/shard"
)

func init() { shard.Register[summing]() }

// shardRank is the rank of a fit that leaves it out and has more rows than memory holds.
const shardRank = 1024

// Divides implements [shard.Estimator]. Ridge does with a rank, or where the rows do not fit.
func (r Ridge) Divides(ctx context.Context, s *shard.Set) bool {
	return r.Rank > 0 && r.Rank < s.Len() || !s.Fits(ctx)
}

// TrainShards implements [shard.Estimator]. One pass sums the normal equations, Xᵀ·W·X and Xᵀ·W·y,
// where X has Nyström's features or, for the linear kernel, the columns.
func (r Ridge) TrainShards(ctx context.Context, s *shard.Set) (model.Model, error) {
	typical, err := s.Typical(ctx, true)
	if err != nil {
		return nil, err
	}
	t, lambda, err := r.prepare(ctx, typical)
	if err != nil {
		return nil, err
	}
	if t.used != nil { // other shards use other columns
		t = t.on(typical)
		t.origin, t.used = nil, nil
	}
	pass, err := t.summing(ctx, s)
	if err != nil {
		return nil, err
	}
	pass.Tame = r.Lambda == nil
	d, _, err := pass.design(ctx, t.Set)
	if err != nil {
		return nil, err
	}
	if need := 4 * linalg.SymmetricBytes(d.parameters()); need > job.Memory(ctx) {
		return nil, data.Invalid("ridge: the equations of %d weights need %s of memory; allow that much, or use fewer columns or a lower rank", d.parameters(), job.Size(need))
	}
	var all sums
	if err := shard.Each(ctx, "forming the equations", s, pass, all.add); err != nil {
		return nil, err
	}
	theta, objective, err := all.solve(ctx, d, lambda)
	if err != nil {
		return nil, err
	}
	f := (&primal{design: d}).terms(theta)
	solution := Solution{Rows: s.Len(), Input: t.input, Optimum: &model.Optimum{Converged: true, Steps: 1}}
	for k, u := range pass.Units {
		u.restore(f, k)
		solution.Optimum.Objective += objective[k] * u.Scale * u.Scale
	}
	r.Lambda, r.Kernel, r.Rank = &lambda, t.kernel, t.rank
	solution.Settings = r
	solution.Expansion, err = t.expansionOf(f)
	return model.Trained(regressor(solution, err))
}

// summing is the pass that gives a part's share of the normal equations.
type summing struct {
	// Landmarks is nil for the linear kernel, whose columns are taken from Origin, if that is set.
	Kernel    kernel.Kernel
	Landmarks *data.Set
	Origin    []float64
	Intercept bool
	Units     []unit
	// Tame refuses wild targets, which the sample that chose λ may have missed.
	Tame bool
}

// summing draws the landmarks that a fit in memory would.
func (t *training) summing(ctx context.Context, s *shard.Set) (pass summing, err error) {
	pass = summing{Kernel: t.kernel, Origin: t.origin, Intercept: t.intercept}
	if _, pass.Units, err = t.leastSquares(0); err != nil || t.isLinear() {
		return pass, err
	}
	if t.rank == 0 {
		t.rank = shardRank
		job.Notice(ctx, "these %d rows do not fit in memory, so ridge uses at most %d of them as landmarks; a larger rank is more accurate", s.Len(), t.rank)
	}
	among, err := t.candidates(ctx, s.Len(), t.rank)
	if err != nil {
		return pass, err
	}
	rows, err := s.Rows(ctx, among)
	if err != nil {
		return pass, err
	}
	l, _, err := t.landmarks(ctx, rows, linalg.Pivoting{Rank: t.rank, Tolerance: landmarkMargin})
	if err == nil {
		pass.Landmarks = l.Landmarks
	}
	return pass, err
}

func (p summing) design(ctx context.Context, d *data.Set) (_ design, weights []float64, _ error) {
	if weights = d.Weights; weights == nil {
		weights = slices.Repeat([]float64{1}, d.Len())
	}
	if p.Landmarks == nil {
		x := d.X
		if p.Origin != nil {
			x = x.Affine(p.Origin, slices.Repeat([]float64{1}, len(p.Origin)))
		}
		return design{columns{x}, d.Len(), p.Intercept}, weights, nil
	}
	nystrom, err := gram.NystromOn(ctx, p.Kernel, p.Landmarks)
	return design{landmarks{nystrom, p.Kernel, d}, d.Len(), p.Intercept}, weights, err
}

// sums holds the lower triangle of Xᵀ·W·X and, for one target after another, Xᵀ·W·y and yᵀ·W·y.
type sums struct{ Normal, Right, Squares []float64 }

func (p summing) Over(ctx context.Context, rows *data.Set) (s sums, _ error) {
	if err := rows.CheckFinite(); err != nil {
		return s, err
	}
	if p.Tame {
		if err := rows.CheckTame("lambda"); err != nil {
			return s, err
		}
	}
	d, weights, err := p.design(ctx, rows)
	if err != nil {
		return s, err
	}
	h := newSquares(nil, weights).h
	var y []float64
	for k, target := range rows.Target.All() {
		scaled := h.gather(p.Units[k].append(nil, target.Values))
		y, s.Squares = append(y, scaled...), append(s.Squares, simd.Dot(scaled, scaled))
	}
	normal := linalg.NewSymmetric(d.parameters())
	s.Right = make([]float64, len(p.Units)*d.parameters())
	err = d.eachBand(ctx, func(band *linalg.Dense, first int) error {
		band.Scale(h.root[first:], nil)
		count, _ := band.Dims()
		for k := range p.Units {
			floats.Add(s.Right[k*d.parameters():][:d.parameters()], band.VecMul(y[k*d.rows+first:][:count]))
		}
		return normal.AddProduct(ctx, 1, band.T(), band)
	})
	s.Normal = normal.Packed()
	return s, err
}

func (s *sums) add(part sums) error {
	if s.Normal == nil {
		*s = part
		return nil
	}
	floats.Add(s.Normal, part.Normal)
	floats.Add(s.Right, part.Right)
	floats.Add(s.Squares, part.Squares)
	return nil
}

// solve returns the weights of each target, and its least risk, which is ½(yᵀ·W·y − θᵀ·Xᵀ·W·y).
func (s *sums) solve(ctx context.Context, d design, lambda float64) (theta, objective []float64, _ error) {
	if !simd.Finite(s.Right) || !simd.Finite(s.Squares) {
		return nil, nil, errTooLarge()
	}
	normal, p := linalg.NewSymmetric(d.parameters()), primal{design: d, lambda: lambda}
	normal.SetPacked(s.Normal)
	if err := p.factorNormal(ctx, normal); err != nil {
		return nil, nil, err
	}
	theta = mapChunks(s.Right, d.parameters(), p.factor.Solve)
	for k, squares := range s.Squares {
		from := k * d.parameters()
		objective = append(objective, max(0, squares-simd.Dot(theta[from:][:d.parameters()], s.Right[from:][:d.parameters()]))/2)
	}
	return theta, objective, nil
}
