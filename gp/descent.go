package gp

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/job"
)

// A loss is minus the log posterior of the parameters, as a function of their coordinates.
type loss struct {
	space
	// of gives the evidence at some values of the parameters. The gradient is that of its latest result.
	of       func(ctx context.Context, values []float64) (float64, error)
	gradient func(ctx context.Context) ([]float64, error)
}

func newLoss(s space, e evidence, p prior) loss {
	return loss{s, func(ctx context.Context, values []float64) (float64, error) { return e.value(ctx, p.with(values)) }, e.gradient}
}

func (l loss) value(ctx context.Context, x []float64) (float64, error) {
	evidence, err := l.of(ctx, l.values(x))
	if err == nil && (math.IsNaN(evidence) || math.IsInf(evidence, 0)) {
		err = errNotFinite()
	}
	return l.penalty(x) - evidence, cmp.Or(ctx.Err(), err)
}

func errNotFinite() error {
	return data.Invalid("the marginal likelihood is not finite; scale the target and the weights, or check the kernel and the noise")
}

// slopeAt returns the gradient at the place of the latest value.
func (l loss) slopeAt(ctx context.Context, x []float64) ([]float64, error) {
	byValue, err := l.gradient(ctx)
	if err != nil {
		return nil, err
	}
	return l.slope(x, byValue), nil
}

// A point is a place in the search.
type point struct {
	x    []float64
	loss float64
	// frame, if not nil, maps steps to coordinates such that the loss is about equally curved in all directions.
	frame *mat.Dense
	// stalled says that the descent to here ran out of steps.
	stalled bool
}

// move returns the coordinates after a step.
func (p point) move(step []float64) []float64 {
	x := slices.Clone(step)
	if p.frame != nil {
		mat.NewVecDense(len(x), x).MulVec(p.frame, mat.NewVecDense(len(step), step))
	}
	floats.Add(x, p.x)
	return x
}

const (
	// longestStep keeps a trial within a factor of 55 of the best value so far.
	longestStep = 4
	// mostMisses is the number of trials in a row without a gain that shows rounding to be all that is left.
	mostMisses = 12
	mostSteps  = 1000
)

// A descent is one run of L-BFGS. A trial that fails, as where the matrix cannot be factored, counts as infinitely bad.
type descent struct {
	loss
	from, best point
	misses     int
	err        error // of the first trial that failed
}

// descend goes downhill from a point until two steps in a row gain less than tolerance.
func (l loss) descend(ctx context.Context, from point, tolerance float64) (point, error) {
	ctx = job.WithProgress(ctx, nil)
	d := &descent{loss: l, from: from, best: point{x: from.x, loss: math.Inf(1), frame: from.frame}}
	problem := optimize.Problem{
		Func: func(step []float64) float64 { return d.try(ctx, from.move(step)) },
		Grad: func(slope, step []float64) { d.derive(ctx, slope, from.move(step)) },
		Status: func() (optimize.Status, error) {
			if d.misses >= mostMisses {
				return optimize.StepConvergence, nil
			}
			return optimize.NotTerminated, ctx.Err()
		},
	}
	limits := &optimize.Settings{
		GradientThreshold: math.Sqrt(tolerance) / 10, MajorIterations: mostSteps,
		Converger: &optimize.FunctionConverge{Absolute: tolerance, Iterations: 2},
	}
	// Its error says that a line search found nothing better, which leaves the best point as good as any.
	result, _ := optimize.Minimize(problem, make([]float64, len(from.x)), limits, &optimize.LBFGS{Store: 30})
	d.best.stalled = result != nil && result.Status == optimize.IterationLimit
	if math.IsInf(d.best.loss, 1) {
		return d.best, cmp.Or(ctx.Err(), d.err)
	}
	return d.best, ctx.Err()
}

func (d *descent) try(ctx context.Context, x []float64) float64 {
	d.misses++
	if !(floats.Distance(x, d.best.x, math.Inf(1)) <= longestStep) {
		return math.Inf(1)
	}
	value, err := d.value(ctx, x)
	if err != nil {
		d.err = cmp.Or(d.err, err)
		return math.Inf(1)
	}
	if value < d.best.loss {
		d.best.x, d.best.loss, d.misses = x, value, 0
	}
	return value
}

// derive gives a slope of 0, which ends the descent, where there is none to be had.
func (d *descent) derive(ctx context.Context, byStep, x []float64) {
	clear(byStep)
	if math.IsInf(d.best.loss, 1) {
		return
	}
	slope, err := d.slopeAt(ctx, x)
	switch {
	case err != nil:
		d.err, d.best.loss = err, math.Inf(1)
	case d.from.frame == nil:
		copy(byStep, slope)
	default:
		mat.NewVecDense(len(byStep), byStep).MulVec(d.from.frame.T(), mat.NewVecDense(len(slope), slope))
	}
}

// frame returns H^(−½) for the Hessian H at x, from differences of the gradient, or nil if
// it cannot be had. The loss on more rows has much the same shape, so its descent is then nearly Newton's.
func (l loss) frame(ctx context.Context, x []float64) *mat.Dense {
	const step, flattest, mostAxes = 1e-4, 0.25, 100
	n, ctx := len(x), job.WithProgress(ctx, nil)
	if n > mostAxes {
		return nil
	}
	slopes := make([][]float64, n+1) // the last is at x itself
	for i := range slopes {
		moved := slices.Clone(x)
		if i < n {
			moved[i] += step
		}
		_, err := l.value(ctx, moved)
		if err == nil {
			slopes[i], err = l.slopeAt(ctx, moved)
		}
		if err != nil {
			return nil
		}
	}
	hessian := mat.NewSymDense(n, nil)
	for i := range n {
		for j := range i + 1 {
			hessian.SetSym(i, j, (slopes[i][j]-slopes[n][j]+slopes[j][i]-slopes[n][i])/(2*step))
		}
	}
	var eigen mat.EigenSym
	if !eigen.Factorize(hessian, true) {
		return nil
	}
	frame, curvatures := new(mat.Dense), eigen.Values(nil)
	eigen.VectorsTo(frame)
	frame.Apply(func(_, j int, v float64) float64 { return v / math.Sqrt(max(flattest, math.Abs(curvatures[j]))) }, frame)
	return frame
}
