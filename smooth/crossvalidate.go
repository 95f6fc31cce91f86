package smooth

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/folds"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/model"
)

const (
	// searchedRows bounds the rows that a search learns from. The result is carried over to more by the rate n^(−1/(d+4)).
	searchedRows = 1 << 14
	// searchedPairs bounds the rows that it predicts, times those.
	searchedPairs = 1 << 26
	// Up to so many columns each get a bandwidth of their own. More share a factor on the rule of thumb.
	separateColumns, separatePlaneColumns = 32, 4
	// mostTrials is the length of a search, roughly, and bounds its second part.
	mostTrials = 40
)

// A search looks for the bandwidths that minimise a criterion. They are least + start·exp(θ).
type search struct {
	criterion
	trials       []trial
	least, start []float64
	best         []float64 // θ
	bestLoss     float64
	tried        int
	err          error
}

// crossValidate improves on the bandwidths of a rule of thumb. Those that are 0 stay so.
func crossValidate(ctx context.Context, d *data.Set, thumb []float64, goal criterion) ([]float64, error) {
	trials, share, err := newTrials(ctx, d)
	if err != nil || trials == nil || slices.Max(thumb) == 0 {
		return thumb, err
	}
	width := len(thumb)
	s := &search{criterion: goal, trials: trials, least: make([]float64, width), start: slices.Clone(thumb), best: make([]float64, width), bestLoss: math.Inf(1)}
	for j, h := range thumb {
		if goal.scoresDensity(j, width) {
			c := columnOf(trials[0].train, j)
			s.least[j] = c.leastBandwidth(h)
			if _, forgives := goal.(conditionalLikelihood); forgives && c.hasSpike() {
				s.least[j] = h // or the window would close in on the spike, and leave the other rows to the floor
			}
		}
	}
	replaceZeros(s.start, ignored)
	if squared, _ := goal.(squaredError); squared.linear && width > separatePlaneColumns {
		// The mean's bandwidths, which are cheap to find, say which columns matter.
		s.criterion = squaredError{}
		s.run(ctx, width <= separateColumns)
		s.criterion, s.bestLoss = goal, math.Inf(1)
		s.run(ctx, false)
	} else {
		s.run(ctx, width <= separateColumns)
	}
	bandwidth := s.bandwidth(s.best)
	for j, h := range bandwidth {
		if bandwidth[j] = max(s.least[j], h*math.Pow(share, 1/float64(width+4))); thumb[j] == 0 {
			bandwidth[j] = 0
		}
	}
	return bandwidth, s.err
}

// farthestMove bounds θ. So far out a column is as good as ignored, or all its values are told apart.
const farthestMove = 16

func (s *search) bandwidth(theta []float64) []float64 {
	h := make([]float64, len(theta))
	for j, t := range theta {
		h[j] = s.least[j] + s.start[j]*math.Exp(min(max(t, -farthestMove), farthestMove))
	}
	return h
}

// run scans a factor on all bandwidths, since the loss may have several minima, and then refines the best.
func (s *search) run(ctx context.Context, separately bool) {
	shift := func(from []float64, octaves float64) (better bool) {
		theta, before := slices.Clone(from), s.bestLoss
		floats.AddConst(octaves*math.Ln2, theta)
		return s.loss(ctx, theta, nil) < before-tie
	}
	centre := s.best
	for octaves := 2.0; octaves >= -4; octaves-- {
		shift(centre, octaves)
	}
	if _, conditional := s.criterion.(conditionalLikelihood); conditional {
		s.scanInputs(ctx, centre)
	}
	for _, octaves := range []float64{1, -1, 0.5, -0.5, 0.25, -0.25} {
		for range 8 {
			if separately && math.Abs(octaves) < 1 || !shift(s.best, octaves) {
				break
			}
		}
	}
	if !separately {
		return
	}
	slope := make([]float64, len(centre))
	// A line search that stalls has still passed the best point, which loss keeps.
	_, _ = optimize.Minimize(optimize.Problem{
		Func:   func(theta []float64) float64 { return s.loss(ctx, theta, slope) },
		Grad:   func(into, _ []float64) { copy(into, slope) }, // L-BFGS asks for it with the loss, or right after
		Status: func() (optimize.Status, error) { return optimize.NotTerminated, s.err },
	}, s.best, &optimize.Settings{
		GradientThreshold: 1e-5, FuncEvaluations: mostTrials, Converger: &optimize.FunctionConverge{Absolute: 1e-5, Iterations: 2},
	}, &optimize.LBFGS{})
}

// scanInputs narrows all but the last bandwidth, which is the target's. A relation that
// bends fast needs narrow inputs, where as narrow a target would hide the gain.
func (s *search) scanInputs(ctx context.Context, from []float64) {
	theta := slices.Clone(from)
	for range 6 {
		floats.AddConst(-math.Ln2, theta[:len(theta)-1])
		s.loss(ctx, theta, nil)
	}
}

// tie is the gain in the loss that rounding may cause. The smoother of two such choices, which is tried first, stays.
const tie = 1e-9

// loss returns the criterion's weighted mean, as a logarithm for squared errors. It sets slope unless that is nil.
func (s *search) loss(ctx context.Context, theta, slope []float64) float64 {
	h, sums, total := s.bandwidth(theta), make([]float64, 1+len(slope)), 0.0
	for _, t := range s.trials {
		var terms []float64
		if s.err == nil {
			terms, s.err = s.terms(ctx, t, h, slope != nil)
		}
		if s.err != nil {
			return math.Inf(1)
		}
		for i := range t.test.Len() {
			floats.AddScaled(sums, t.test.Weight(i), terms[i*len(sums):][:len(sums)])
			total += t.test.Weight(i)
		}
	}
	loss := sums[0] / total
	if _, squared := s.criterion.(squaredError); squared {
		const exact = 1e-16 // a mean square, of standardised targets, that is as good as none
		loss, total = math.Log(loss+exact), sums[0]+exact*total
	}
	for j := range slope {
		if slope[j] = 0; math.Abs(theta[j]) < farthestMove && !math.IsInf(h[j], 1) {
			slope[j] = sums[1+j] / total * (1 - s.least[j]/h[j])
		}
	}
	if loss < s.bestLoss-tie {
		s.best, s.bestLoss = slices.Clone(theta), loss
	}
	s.tried++
	job.Progress(ctx, "choosing bandwidths", min(1, float64(s.tried)/mostTrials))
	return loss
}

// newTrials leaves out one row at a time or, for rows with groups or times, one fold.
// It returns none for too few rows, and else the share of them that they cover.
func newTrials(ctx context.Context, d *data.Set) (_ []trial, share float64, _ error) {
	folded := d.Groups != nil || d.Times != nil
	if !folded {
		d = distinct(d)
	}
	if d.Len() < 3 {
		return nil, 1, nil
	}
	rows := newRandom(0, 0).Perm(d.Len())[:min(d.Len(), searchedRows)]
	share, d = float64(len(rows))/float64(d.Len()), standardTarget(d.Subset(rows))
	if !folded {
		tested := min(d.Len(), searchedPairs/d.Len())
		return []trial{{d, d.Slice(0, tested), data.Positions[int32](0, tested)}}, share, nil
	}
	splits, err := folds.Plan{}.Split(job.Quiet(ctx), d, model.Density)
	trials := make([]trial, len(splits))
	for k, split := range splits {
		trials[k] = trial{train: d.Subset(split.Train), test: d.Subset(split.Test)}
	}
	return trials, share, err
}

// distinct sorts the rows and merges equal ones, so that none is predicted from its own copy, and their order does not matter.
func distinct(d *data.Set) *data.Set {
	a, b := make([]float64, d.X.Width()), make([]float64, d.X.Width())
	compare := func(i, k int) int {
		order := slices.Compare(d.X.Row(i).Dense(a), d.X.Row(k).Dense(b))
		if order == 0 && d.Target != nil {
			return cmp.Compare(d.Target.Values[i], d.Target.Values[k])
		}
		return order
	}
	order := data.Positions[int](0, d.Len())
	slices.SortFunc(order, compare)
	var rows []int
	var weights []float64
	for k, i := range order {
		if k == 0 || compare(order[k-1], i) != 0 {
			rows, weights = append(rows, i), append(weights, 0)
		}
		weights[len(weights)-1] += d.Weight(i)
	}
	d = d.Subset(rows)
	d.Weights = weights
	return d
}

func standardTarget(d *data.Set) *data.Set {
	if d.Target == nil {
		return d
	}
	values := slices.Clone(d.Target.Values)
	floats.AddConst(-roughMedians(dense(values, 1))[0], values)
	floats.Scale(1/cmp.Or(column{values, d.Weights}.sd(), 1), values)
	return d.WithTarget(&data.Target{Values: values})
}
