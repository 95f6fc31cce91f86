package svm

import (
	"cmp"
	"context"
	"math"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/gram"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/qp"
)

// SVDD is the support vector data description of Tax and Duin (2004): the
// smallest ball in the kernel's space that holds all but a share Nu of the rows.
// With a Gaussian kernel it flags the same rows as [OneClass]. Unlike that, it
// also suits kernels whose rows surround the origin, such as the linear one.
type SVDD struct {
	// Nu is as in [OneClass].
	Nu     float64       `json:"nu,omitempty"`
	Kernel kernel.Kernel `json:"kernel,omitempty"`
	Tol    float64       `json:"tol,omitempty"`
	Gap    float64       `json:"gap,omitempty"`
	Solver Solver        `json:"solver,omitempty"`
	// Leeway is as in [OneClass]. It adds to R².
	Leeway *float64 `json:"leeway,omitempty"`
	Start  *Ball    `json:"-" spec:"-"`
}

// Task implements [model.Estimator].
func (SVDD) Task() model.Task { return model.Novelty }

// Fit trains the machine on d.
func (s SVDD) Fit(ctx context.Context, d *data.Set) (*Ball, error) {
	return fit[*Ball](ctx, s, d, false)
}

// Train implements [model.Estimator].
func (s SVDD) Train(ctx context.Context, d *data.Set) (model.Model, error) {
	return model.Trained(s.Fit(ctx, d))
}

func (s SVDD) options() options {
	return options{"svdd", s.Kernel, s.Tol, s.Gap, s.Solver, s.Start.machines(), -s.Nu}
}

// With α between 0 and 1 summing to S = ν·n, the centre is Σ αφ(x)/S, and the
// dual is ½αᵀKα − (S/2)·Σ α·k(x, x), on the scale of OneClass.
func (s SVDD) plan(t *training) (*plan, error) {
	if err := checkNu("svdd", s.Nu); err != nil {
		return nil, err
	}
	if _, stored := t.kernel.(kernel.Precomputed); stored {
		return nil, data.Invalid("svdd needs k(x, x) of each new row, which a precomputed kernel lacks; use oneclass")
	}
	diagonal, err := gram.Diagonal(t.kernel, t.Set)
	if err != nil {
		return nil, err
	}
	written := s.Kernel
	s.Nu, s.Kernel, s.Solver, s.Start = cmp.Or(s.Nu, 0.05), t.kernel, t.solver, nil
	sum := s.Nu * t.TotalWeight()
	build := func() machine {
		p := t.newProblem(1)
		for i, k := range diagonal {
			p.Target[i], p.Upper[i] = sum*k/2, t.Weight(i)
		}
		p.Sums, p.Tolerance = []float64{sum}, fixedTolerance(t.tol*levelShare*sum*t.spread(diagonal)/2)
		return machine{p, func(sol *qp.Solution) reading {
			bias, centre := -2*sol.Multipliers[0]/sum, simd.Dot(sol.Coefficients, sol.Product)/(sum*sum)
			return reading{Scale: 2 / sum, Bias: bias, Objective: sol.Objective, Gap: sol.Gap, Width: max(0, bias+centre)}
		}, adviseScaling}
	}
	return novelty{nu: s.Nu, leeway: s.Leeway, written: written, self: 1, wrap: func(m Machines, leeway *float64) model.Model {
		s.Leeway = leeway
		m.Settings = s
		m.Widths[0] += leewayOf(s)
		return &Ball{m}
	}}.plan(t, s, build)
}

// spread estimates the rows' variance in the kernel's space, from some pairs of them.
func (t *training) spread(diagonal []float64) (variance float64) {
	const pairs = 64
	for k := range pairs {
		i := k * t.Len() / pairs
		j := (i + 1 + k%2*t.Len()/2) % t.Len()
		variance += math.Abs((diagonal[i]+diagonal[j])/2-t.kernel.Eval(t.Row(i), t.Row(j))) / pairs
	}
	return cmp.Or(variance, math.Abs(diagonal[0]), 1)
}

// A Ball is a fitted [SVDD]. Its score is R² − ‖φ(x) − centre‖², which is its expansion less k(x, x).
type Ball struct{ Machines }

func (b *Ball) machines() *Machines {
	if b == nil {
		return nil
	}
	return &b.Machines
}

// Check implements [model.Checker].
func (b *Ball) Check() error { return b.check(1) }

// Radius returns R.
func (b *Ball) Radius() float64 { return math.Sqrt(b.Widths[0]) }

// Level is as [Detector.Level], for a kernel of distances. With any other, scores have no floor, and it is 0.
func (b *Ball) Level() float64 {
	e := b.Expansion
	if !kernel.Stationary(e.Kernel) || e.Rows.Len() == 0 {
		return 0
	}
	return b.Leeway() + e.Kernel.Eval(e.Rows.Row(0), e.Rows.Row(0)) - e.Bias[0]
}

// Leeway returns what has been added to R², and so to every score.
func (b *Ball) Leeway() float64 { return leewayOf(b.Settings) }

// Predict implements [model.Model]. It gives Score and Novel, as [Detector.Predict] does.
func (b *Ball) Predict(ctx context.Context, d *data.Set, _ ...model.Extra) (*model.Prediction, error) {
	d, err := b.Expansion.Rows.Schema().Align(d)
	if err != nil {
		return nil, err
	}
	scores, err := b.Expansion.Evaluate(ctx, d)
	if err != nil {
		return nil, err
	}
	diagonal, err := gram.Diagonal(b.Expansion.Kernel, d)
	if err != nil {
		return nil, err
	}
	return b.judge(&model.Prediction{Rows: len(scores)}, scores, diagonal), nil
}

// ForRows implements [model.RowModel].
func (b *Ball) ForRows(...model.Extra) model.RowFunc {
	p := &model.Prediction{Rows: 1}
	return b.Expansion.EachRow(func(s *gram.Single, sums []float64) *model.Prediction {
		if self := s.Self(); math.Abs(self) <= math.MaxFloat64 {
			return b.judge(p, sums, []float64{self})
		}
		return nil
	})
}

func (b *Ball) judge(p *model.Prediction, sums, diagonal []float64) *model.Prediction {
	for i, k := range diagonal {
		sums[i] = max(sums[i]-k, -math.MaxFloat64)
	}
	b.flag(p, sums)
	return p
}
