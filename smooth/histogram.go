package smooth

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/model"
)

// Histogram estimates a density by counting the rows in equal bins. Only
// occupied bins are stored, so outliers and several columns cost no memory.
type Histogram struct {
	// Bins is the number along all columns, or along each. Left out, one column gets the narrower
	// bins of Sturges (1926) and of Freedman and Diaconis (1981), and more get those of Scott (1992).
	Bins []int `json:"bins,omitempty"`
	// Adjust multiplies the width of the bins. It is the field to search with tune.Auto.
	Adjust float64 `json:"adjust,omitempty"`
	// Lower and Upper are the outer edges, for all columns or for each. Left out or infinite, they are the extremes of the rows.
	Lower []float64 `json:"lower,omitempty"`
	Upper []float64 `json:"upper,omitempty"`
	// Background is the share of the mass that is spread thinly everywhere, so
	// that a row in an empty bin has a finite log density. It defaults to 1e-9.
	Background *float64 `json:"background,omitempty"`
}

// mostBins bounds the bins of all columns together, whose numbers must be exact in a float64.
const mostBins = 1 << 53

// Task implements [model.Estimator].
func (Histogram) Task() model.Task { return model.Density }

// Train implements [model.Estimator].
func (h Histogram) Train(ctx context.Context, d *data.Set) (model.Model, error) {
	return model.Trained(h.Fit(ctx, d))
}

// Range implements tune.Ranger.
func (Histogram) Range(field string) []float64 { return adjustments(field) }

// Fit counts the rows of d.
func (h Histogram) Fit(ctx context.Context, d *data.Set) (*Bins, error) {
	d, err := trainingRows(ctx, d, h.Task())
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(checkAdjust(h.Adjust), checkInside(d, h.Lower, h.Upper)); err != nil {
		return nil, err
	}
	m := &Bins{Settings: h, Input: bare(d).Schema(), Rows: d.Len()}
	if m.Low, m.High, err = h.edges(d); err != nil {
		return nil, err
	}
	if m.Settings.Bins, err = h.counts(d, m.Low, m.High); err != nil {
		return nil, err
	}
	m.Settings.Adjust = 0
	if err := m.checkEdges(); err != nil {
		return nil, err
	}
	m.count(d)
	return m, ctx.Err()
}

// count sets the occupied bins and their shares.
func (m *Bins) count(d *data.Set) {
	// Bins with low numbers, which are usually all, are counted without hashing.
	rulers, low, high := m.rulers(), make([]float64, min(d.Len(), 1<<12)), map[int]float64{}
	eachRow(d.X, 0, d.Len(), len(rulers), func(i int, x []float64) {
		if bin := rulers.binOf(x); bin < len(low) {
			low[bin] += d.Weight(i)
		} else {
			high[bin] += d.Weight(i)
		}
	})
	for bin, weight := range low {
		if weight > 0 {
			high[bin] = weight
		}
	}
	total, _ := sampleSize(d.Weights, d.Len())
	m.Occupied = slices.Sorted(maps.Keys(high))
	for _, bin := range m.Occupied {
		m.Shares = append(m.Shares, high[bin]/total)
	}
}

func (h Histogram) edges(d *data.Set) (low, high []float64, err error) {
	low, high = d.X.Extremes()
	bounds, err := intervals(h.Lower, h.Upper, len(low))
	for j, v := range bounds {
		if !math.IsInf(v.low, 0) {
			low[j] = v.low
		}
		if !math.IsInf(v.high, 0) {
			high[j] = v.high
		}
	}
	if slices.Equal(low, high) {
		return nil, nil, errNoSpread(d, "lower and upper")
	}
	for j := range low {
		if low[j] == high[j] {
			half := pointWidth(d, j) / 2
			low[j], high[j] = low[j]-half, high[j]+half
		}
	}
	return low, high, err
}

// counts returns the number of bins along each column.
func (h Histogram) counts(d *data.Set, low, high []float64) (counts []int, err error) {
	if counts = make([]int, len(low)); len(h.Bins) > 0 {
		if counts, err = perColumn("bins", h.Bins, len(low)); err != nil {
			return nil, err
		}
		if least := slices.Min(counts); least < 1 {
			return nil, data.Invalid("histogram: bins is %d; it must be at least 1", least)
		}
	}
	for j, written := range counts {
		count := float64(written)
		if written == 0 {
			count = automaticBins(columnOf(d, j), high[j]-low[j], float64(len(low)))
		}
		counts[j] = int(min(max(1, math.Ceil(count/cmp.Or(h.Adjust, 1)-1e-9)), mostBins))
		if isCategory(d.Columns, j) {
			counts[j] = int(math.Round(high[j]-low[j])) + 1 // one for each of its values
		}
	}
	return counts, nil
}

// automaticBins returns how many bins one of d columns gets over a range of the given length, before rounding.
func automaticBins(c column, length, d float64) float64 {
	_, n := sampleSize(c.weights, len(c.values))
	least, width := math.Log2(n)+1, 2*c.interquartile()/math.Cbrt(n)
	if d > 1 {
		least, width = 1, 3.5*c.spread()*math.Pow(n, -1/(d+2))
	}
	if !(width > 0) {
		return least
	}
	return max(least, length/width)
}
