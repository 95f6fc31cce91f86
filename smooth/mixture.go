package smooth

import (
	"cmp"
	"math"
	"slices"

	"github.com/kernfit/kernfit/data"
)

// A mixture is a distribution on a line: windows with weights that sum to 1.
type mixture struct {
	profile
	// centres ascend. before holds the weight before each, and then all of it.
	centres, weights, before []float64
	// widths has each window's standard deviation. If it is nil, all have the widest.
	widths []float64
	widest float64
}

// newMixture takes windows at sorted centres, with widths that may be nil for 1.
func newMixture(p profile, c column, widths []float64) *mixture {
	m := &mixture{profile: p, centres: c.values, widths: widths, widest: 1, weights: make([]float64, len(c.values)), before: make([]float64, len(c.values)+1)}
	total, _ := sampleSize(c.weights, len(c.values))
	for i := range m.weights {
		m.weights[i] = c.weight(i) / total
		m.before[i+1] = m.before[i] + m.weights[i]
	}
	if widths != nil {
		m.widest = slices.Max(widths)
	}
	return m
}

// gatheredMixture stands for Gaussian windows of width 1, given the weights that [gather] puts at
// these centres. It has their mean and variance, and their distribution function within 1e-5.
func gatheredMixture(centres, weights []float64) *mixture {
	m := newMixture(profile{2, unbounded, 1, math.Sqrt2}, column{centres, weights}, nil)
	m.widest = math.Sqrt(1 - splineVariance)
	return m
}

// Windows that have fallen by exp(−usualDrop) are lost in the rounding of a usual
// probability, and those that have fallen by exp(−fullDrop) underflow.
const usualDrop, fullDrop = 36, 745

// around returns the range of the windows that at z have not yet fallen by exp(−drop).
func (m *mixture) around(z, drop float64) (from, to int) {
	reach := m.reach(drop) * m.widest
	from, _ = slices.BinarySearch(m.centres, z-reach)
	to, _ = slices.BinarySearch(m.centres, math.Nextafter(z+reach, math.Inf(1)))
	return from, to
}

// cdf returns the probability below z.
func (m *mixture) cdf(z float64) float64 {
	from, to := m.around(z, usualDrop)
	if m.before[from] < 1e-6 {
		_, to = m.around(z, fullDrop)
	}
	sum, width := m.before[from], m.widest
	for i := from; i < to; i++ {
		if m.widths != nil {
			width = m.widths[i]
		}
		sum += m.weights[i] * m.below((z-m.centres[i])/width)
	}
	return min(sum, 1)
}

// quantile returns the z at which cdf reaches the level. It lies within a window's reach of where the centres do.
func (m *mixture) quantile(level float64) float64 {
	drop := 1 - math.Log(min(level, 1-level))
	centre := func(level float64) float64 {
		k, _ := slices.BinarySearch(m.before[1:], level)
		return m.centres[min(k, len(m.centres)-1)]
	}
	reach := m.reach(drop) * m.widest
	return findRoot(func(z float64) float64 { return m.cdf(z) - level }, centre(level/2)-reach, centre((1+level)/2)+reach, 1e-9)
}

func (m *mixture) moments() (mean, sd float64) {
	for i, w := range m.weights {
		mean += w * m.centres[i]
	}
	variance := m.widest * m.widest
	for i, w := range m.weights {
		variance += w * (m.centres[i] - mean) * (m.centres[i] - mean)
	}
	return mean, math.Sqrt(variance)
}

// height returns a multiple of the density of a gathered mixture, and of its slope.
func (m *mixture) height(z float64) (height, slope float64) {
	from, to := m.around(z, usualDrop)
	for i := from; i < to; i++ {
		gap := (m.centres[i] - z) / m.widest
		term := m.weights[i] * math.Exp(-gap*gap/2)
		height, slope = height+term, slope+term*gap
	}
	return height, slope
}

// leastRise, as a share of the highest density, is how far a peak must rise above any valley that leads to a higher one.
const leastRise = 0.05

// A peak of a density has the height of the valley before it.
type peak struct{ place, height, valley float64 }

// peaks returns those of a gathered mixture, from left to right. Each lies within a window's width of a centre.
func (m *mixture) peaks() (peaks []peak) {
	falling := func(z float64) float64 {
		_, slope := m.height(z)
		return -slope
	}
	faint, last, rising, valley := slices.Max(m.weights)*leastRise/100, m.centres[0]-1, true, 0.0
	for _, z := range append(slices.Clip(m.centres), m.centres[len(m.centres)-1]+1) {
		if from, to := m.around(z, usualDrop); m.before[to]-m.before[from] < faint {
			valley = 0
			continue
		}
		height, slope := m.height(z)
		if valley = min(valley, height); rising && slope <= 0 {
			place := findRoot(falling, max(last, z-2), z, 1e-9)
			top, _ := m.height(place)
			peaks, valley = append(peaks, peak{place, top, valley}), height
		}
		last, rising = z, slope > 0
	}
	return peaks
}

// modes returns the places of the peaks that stand out, the highest first.
func (m *mixture) modes() (places []float64) {
	peaks, byHeight := m.peaks(), func(a, b peak) int { return cmp.Compare(a.height, b.height) }
	if len(peaks) == 0 {
		return nil
	}
	least := leastRise * slices.MaxFunc(peaks, byHeight).height
	standing, valley := []peak(nil), 0.0 // the lowest point since the last of them
	for _, p := range peaks {
		valley = min(valley, p.valley)
		switch last := len(standing) - 1; {
		case last >= 0 && standing[last].height-valley < least && p.height > standing[last].height:
			standing[last], valley = p, p.height
		case p.height-valley >= least && (last < 0 || standing[last].height-valley >= least):
			standing, valley = append(standing, p), p.height
		}
	}
	slices.SortStableFunc(standing, func(a, b peak) int { return byHeight(b, a) })
	for _, p := range standing {
		places = append(places, p.place)
	}
	return places
}

// findRoot returns where f, which is negative at low and positive at high, crosses 0.
// It is Ridders's method (1979), which at least halves the range in each step.
func findRoot(f func(float64) float64, low, high, tolerance float64) float64 {
	atLow, atHigh, last := f(low), f(high), math.NaN()
	narrow := func(x float64) float64 {
		y := f(x)
		if y < 0 {
			low, atLow = x, y
		} else {
			high, atHigh = x, y
		}
		return y
	}
	for {
		middle, a, b := low+(high-low)/2, atLow, atHigh
		if high-low <= tolerance || middle <= low || middle >= high {
			return middle
		}
		half, y := middle-low, narrow(middle)
		guess := middle - half*y/math.Hypot(y, math.Sqrt(-a)*math.Sqrt(b))
		if y == 0 {
			return middle
		}
		if guess > low && guess < high {
			if miss := narrow(guess); miss == 0 || math.Abs(guess-last) <= tolerance && math.Abs(miss) < 1e-6*min(-a, b) {
				return guess
			}
			last = guess
		}
	}
}

func checkLevels(levels []float64) error {
	for _, level := range levels {
		if !(level > 0 && level < 1) {
			return data.Invalid("a quantile's level is %v; it must be above 0 and below 1", level)
		}
	}
	return nil
}
