package smooth

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"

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
	// gathered says that the windows are those of [gatheredMixture].
	gathered bool
}

// newMixture takes windows at sorted centres, with widths that may be nil for 1.
func newMixture(p profile, c column, widths []float64) *mixture {
	m := &mixture{profile: p, centres: c.values, widths: widths, widest: 1, weights: make([]float64, len(c.values)), before: make([]float64, len(c.values)+1)}
	for i := range m.weights {
		m.before[i+1] = m.before[i] + c.weight(i)
	}
	total := m.before[len(m.weights)]
	for i := range m.weights {
		m.weights[i], m.before[i+1] = c.weight(i)/total, m.before[i+1]/total
	}
	if widths != nil {
		m.widest = slices.Max(widths)
	}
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
	low, high := centre(level/2)-reach, centre((1+level)/2)+reach
	if m.gathered && drop < seriesDrop {
		return m.gatheredQuantile(level, low, high)
	}
	// On the normal scale a distribution function is nearly straight, and the search takes fewer steps.
	normal := func(p float64) float64 {
		return mathext.NormalQuantile(min(max(p, math.SmallestNonzeroFloat64), 1-0x1p-53))
	}
	wanted := normal(level)
	return findRoot(func(z float64) float64 { return normal(m.cdf(z)) - wanted }, low, high, 1e-9)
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

func checkLevels(levels []float64) error {
	for _, level := range levels {
		if !(level > 0 && level < 1) {
			return data.Invalid("a quantile's level is %v; it must be above 0 and below 1", level)
		}
	}
	return nil
}
