package smooth

import (
	"cmp"
	"math"
	"slices"
)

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
