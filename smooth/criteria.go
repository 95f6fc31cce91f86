package smooth

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/gram"
	"github.com/kernfit/kernfit/internal/simd"
)

// A criterion is what cross-validation minimises, with Gaussian windows.
type criterion interface {
	// terms returns the loss of each test row of t, each followed, if slopes is
	// set, by its derivatives by the logarithms of the bandwidths.
	terms(ctx context.Context, t trial, bandwidth []float64, slopes bool) ([]float64, error)
	// scoresDensity reports whether the loss falls without end as the windows in column j close in on ties.
	scoresDensity(j, width int) bool
}

// A trial predicts some rows from others. If they are the same rows, without names the one to leave out for each.
type trial struct {
	train, test *data.Set
	without     []int32
}

// A testRow is a row to predict, with the means over its window.
type testRow struct {
	index         int
	z             []float64
	logSum        float64
	means, result []float64
}

// each has score set the result, of count numbers, of each test row. values gives what to take the means of.
func (t trial) each(ctx context.Context, bandwidth []float64, count int, values func(points []float64) *data.Matrix, score func(testRow)) ([]float64, error) {
	f, err := newFrame(t.train.X, bandwidth)
	if err != nil {
		return nil, err
	}
	points, err := f.points(t.train)
	if err != nil {
		return nil, err
	}
	queries, err := f.points(t.test)
	if err != nil {
		return nil, err
	}
	d, results := f.width(), make([]float64, t.test.Len()*count)
	sums := gram.NewParzen(gram.Windows{Shape: Gaussian.profile(d), Points: points, Width: d, Weights: t.train.Weights, Values: values(points)})
	return results, sums.Each(ctx, queries, t.without, func(i int, logSum float64, means []float64) {
		score(testRow{i, queries[i*d:][:d], logSum, means, results[i*count:][:count]})
	})
}

// appendPowers appends factor times each of z, z², in turn for each coordinate.
func appendPowers(values, z []float64, factor float64) []float64 {
	for _, v := range z {
		values = append(values, factor*v, factor*v*v)
	}
	return values
}

// likelihood is minus the log density. Its slope in column j is 1 less the mean squared distance there.
type likelihood struct{}

func (likelihood) scoresDensity(int, int) bool { return true }

func (likelihood) terms(ctx context.Context, t trial, bandwidth []float64, slopes bool) ([]float64, error) {
	d, count, logVolume := len(bandwidth), 1, 0.0
	for _, h := range bandwidth {
		if !math.IsInf(h, 1) {
			logVolume += math.Log(h)
		}
	}
	values := func([]float64) *data.Matrix { return nil }
	if slopes {
		count += d
		values = func(points []float64) *data.Matrix {
			return dense(appendPowers(make([]float64, 0, 2*len(points)), points, 1), 2*d)
		}
	}
	return t.each(ctx, bandwidth, count, values, func(r testRow) {
		r.result[0] = logVolume - r.logSum
		for j, z := range r.z[:count-1] {
			r.result[1+j] = 1 - (r.means[2*j+1] - 2*z*r.means[2*j] + z*z)
		}
	})
}

// conditionalLikelihood is minus the log density of the last column, given the others.
type conditionalLikelihood struct {
	// written has the bandwidths that stay as they are, and 0 for the others.
	written []float64
	// floor is added to the density, so that one stray target cannot widen the windows of all.
	floor float64
}

// strayShare, over the target's spread, is that floor.
const strayShare = 1e-6

func (conditionalLikelihood) scoresDensity(j, width int) bool { return j == width-1 }

func (c conditionalLikelihood) terms(ctx context.Context, t trial, searched []float64, slopes bool) ([]float64, error) {
	bandwidth, last := slices.Clone(c.written), len(searched)-1
	replaceZeros(bandwidth, func(j int) float64 { return searched[j] })
	joint, err := likelihood{}.terms(ctx, t, bandwidth, slopes)
	if err != nil {
		return nil, err
	}
	bandwidth[last] = ignored(last)
	given, err := likelihood{}.terms(ctx, t, bandwidth, slopes)
	if err != nil {
		return nil, err
	}
	for count, k := len(given)/t.test.Len(), 0; k < len(given); k += count {
		log := given[k] - joint[k]
		joint[k] = -floats.LogSumExp([]float64{log, math.Log(c.floor)})
		for j := range count - 1 {
			slope := &joint[k+1+j]
			if j != last {
				*slope -= given[k+1+j]
			}
			if *slope *= math.Exp(log + joint[k]); c.written[j] != 0 {
				*slope = 0
			}
		}
	}
	return joint, nil
}

// squaredError is that of the local mean or plane, for targets that have been standardised.
// The mean m moves with a log bandwidth by the mean of (y − m) times the squared distance in that column.
type squaredError struct{ localFit }

func (squaredError) scoresDensity(int, int) bool { return false }

func (s squaredError) terms(ctx context.Context, t trial, bandwidth []float64, slopes bool) ([]float64, error) {
	d, targets, truth := len(bandwidth), t.train.Target.Values, t.test.Target.Values
	if !slopes {
		size := sizeOf(t.train)
		return t.each(ctx, bandwidth, 1, func(points []float64) *data.Matrix { return s.moments(points, targets, 0) }, func(r testRow) {
			miss := s.value(r.z, r.means, size*math.Exp(r.logSum)) - truth[r.index]
			r.result[0] = miss * miss
		})
	}
	if s.linear {
		return byDifferences(ctx, s, t, bandwidth)
	}
	return t.each(ctx, bandwidth, 1+d, func(points []float64) *data.Matrix {
		values := simd.Make[float64](len(targets) * (1 + 4*d))[:0]
		for i, y := range targets {
			values = appendPowers(appendPowers(append(values, y), points[i*d:][:d], 1), points[i*d:][:d], y)
		}
		return dense(values, 1+4*d)
	}, func(r testRow) {
		mean, plain, weighted := r.means[0], r.means[1:], r.means[1+2*d:]
		miss := mean - truth[r.index]
		r.result[0] = miss * miss
		for j, z := range r.z {
			r.result[1+j] = 2 * miss * (weighted[2*j+1] - mean*plain[2*j+1] - 2*z*(weighted[2*j]-mean*plain[2*j]))
		}
	})
}

// byDifferences returns a criterion's terms with their slopes, from one more trial per column.
func byDifferences(ctx context.Context, c criterion, t trial, bandwidth []float64) ([]float64, error) {
	const step = 1e-4
	base, err := c.terms(ctx, t, bandwidth, false)
	count := 1 + len(bandwidth)
	terms := make([]float64, len(base)*count)
	for j := 0; j < len(bandwidth) && err == nil; j++ {
		moved := slices.Clone(bandwidth)
		moved[j] *= math.Exp(step)
		var losses []float64
		losses, err = c.terms(ctx, t, moved, false)
		for i, loss := range losses {
			terms[i*count], terms[i*count+1+j] = base[i], (loss-base[i])/step
		}
	}
	return terms, err
}
