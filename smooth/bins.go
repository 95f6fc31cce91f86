package smooth

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
)

// Bins is a fitted [Histogram]. A bin holds its lower edge, and the last one its
// upper edge too. Only the log density and the grid include the background.
type Bins struct {
	// Settings has the number of bins along each column.
	Settings Histogram   `json:"settings"`
	Input    data.Schema `json:"input"`
	Rows     int         `json:"rows"`
	// Low and High are each column's outer edges.
	Low  []float64 `json:"low"`
	High []float64 `json:"high"`
	// Occupied numbers the bins that hold rows, in ascending order, with the last
	// column varying fastest. Shares has each one's share of the weight.
	Occupied []int     `json:"occupied"`
	Shares   []float64 `json:"shares"`
}

// Estimator implements [model.Model].
func (m *Bins) Estimator() model.Estimator { return m.Settings }

// Summary implements [model.Model].
func (m *Bins) Summary() model.Summary { return model.Summary{Rows: m.Rows, Input: m.Input} }

// Check implements [model.Checker].
func (m *Bins) Check() error {
	if len(m.Shares) == 0 || len(m.Shares) != len(m.Occupied) || !slices.IsSorted(m.Occupied) || !(slices.Min(m.Shares) >= 0) {
		return data.Invalid("the histogram's bins are missing, out of order or negative")
	}
	return m.checkEdges()
}

func (m *Bins) checkEdges() error {
	width, all := len(m.Settings.Bins), 1.0
	if width == 0 || m.Input.Width != width || len(m.Low) != width || len(m.High) != width || m.Input.Columns != nil && len(m.Input.Columns) != width {
		return data.Invalid("the histogram's edges and counts do not match its columns")
	}
	for j, count := range m.Settings.Bins {
		if all *= float64(count); count < 1 || all >= mostBins {
			return data.Invalid("histogram: there would be more than 2^53 bins; use fewer bins or columns, or kde")
		}
		if step := m.step(j); !(step > 0) || math.IsInf(step, 0) {
			return data.Invalid("histogram: the range from %v to %v cannot be cut into %d bins", m.Low[j], m.High[j], count)
		}
	}
	if share := m.background(); !(share >= 0 && share < 1) {
		return data.Invalid("histogram: background is %v; it must be from 0 to below 1", share)
	}
	return nil
}

func (m *Bins) background() float64 { return *cmp.Or(m.Settings.Background, new(1e-9)) }

func (m *Bins) step(j int) float64 { return (m.High[j] - m.Low[j]) / float64(m.Settings.Bins[j]) }

// Edge returns the lower edge of bin k along column j.
func (m *Bins) Edge(j, k int) float64 { return m.ruler(j).edge(k) }

// A ruler has the bins along one column.
type ruler struct {
	low, high, step float64
	count           int
	// point says that the column was constant, so that its bin has only a [pointWidth].
	point bool
}

func (m *Bins) ruler(j int) *ruler {
	low, high := m.Low[j], m.High[j]
	return &ruler{low, high, m.step(j), m.Settings.Bins[j], high-low < 2*pointSpreads*kernel.ConstantSpread(low)}
}

func (r *ruler) edge(k int) float64 { return r.low + float64(float64(k)*r.step) }

type rulers []*ruler

func (m *Bins) rulers() (all rulers) {
	for j := range m.Low {
		all = append(all, m.ruler(j))
	}
	return all
}

// binOf returns the number of the bin that holds x, or −1.
func (all rulers) binOf(x []float64) (bin int) {
	for j, r := range all {
		v := x[j]
		if v < r.low || v > r.high {
			return -1
		}
		k := min(int((v-r.low)/r.step), r.count-1)
		if v < r.edge(k) { // the division may have rounded across an edge
			k--
		} else if v >= r.edge(k+1) && k+1 < r.count {
			k++
		}
		bin = bin*r.count + k
	}
	return bin
}

// Predict implements [model.Model]. It gives LogDensity.
func (m *Bins) Predict(ctx context.Context, d *data.Set, _ ...model.Extra) (*model.Prediction, error) {
	return densityPrediction(m.LogDensity(ctx, d))
}

// each returns f of each row of d.
func (m *Bins) each(ctx context.Context, d *data.Set, f func(x []float64) float64) ([]float64, error) {
	d, err := m.Input.Align(d)
	if err != nil {
		return nil, err
	}
	if err := d.CheckFinite(); err != nil {
		return nil, err
	}
	values := make([]float64, d.Len())
	return values, par.TryRanges(d.Len(), par.Grain(32*len(m.Low)), func(from, to int) error {
		eachRow(d.X, from, to, len(m.Low), func(i int, x []float64) { values[i] = f(x) })
		return ctx.Err()
	})
}

// LogDensity implements [Distribution]. The background is a Laplace density, centred on the bins and as wide.
func (m *Bins) LogDensity(ctx context.Context, d *data.Set) ([]float64, error) {
	// ofBins is the log density of a bin that has all rows, and faint that of the background beside it.
	rulers, ofBins := m.rulers(), math.Log1p(-m.background())
	faint := math.Log(m.background()) - ofBins
	for j, r := range rulers {
		if !isCategory(m.Input.Columns, j) && !r.point {
			ofBins, faint = ofBins-math.Log(r.step), faint-math.Log(float64(r.count))
		}
	}
	return m.each(ctx, d, func(x []float64) float64 {
		log := faint
		for j, r := range rulers {
			away := math.Abs(2*(x[j]-r.low)/(r.high-r.low) - 1)
			if r.point {
				away = min(away, farMove*farMove/2)
			}
			log -= away
		}
		if k, occupied := slices.BinarySearch(m.Occupied, rulers.binOf(x)); occupied {
			log = math.Log(m.Shares[k] + math.Exp(log))
		}
		return ofBins + log
	})
}

// CDF implements [Distribution].
func (m *Bins) CDF(ctx context.Context, d *data.Set) ([]float64, error) {
	if err := checkOneColumn(len(m.Low)); err != nil {
		return nil, err
	}
	before, rulers := m.before(), m.rulers()
	return m.each(ctx, d, func(x []float64) float64 {
		if x[0] >= m.High[0] {
			return 1
		}
		bin := rulers.binOf(x)
		k, occupied := slices.BinarySearch(m.Occupied, bin)
		if !occupied {
			return before[k]
		}
		return min(1, before[k]+m.Shares[k]*(x[0]-m.Edge(0, bin))/m.step(0))
	})
}

// before returns the share of the weight before each occupied bin, and then all of it.
func (m *Bins) before() []float64 {
	before := make([]float64, len(m.Shares)+1)
	floats.CumSum(before[1:], m.Shares)
	return before
}

// Quantiles implements [Distribution].
func (m *Bins) Quantiles(ctx context.Context, levels ...float64) ([]float64, error) {
	if err := cmp.Or(checkOneColumn(len(m.Low)), checkLevels(levels), ctx.Err()); err != nil {
		return nil, err
	}
	before, values := m.before(), make([]float64, len(levels))
	for i, level := range levels {
		k, _ := slices.BinarySearch(before[1:len(m.Shares)], level)
		values[i] = m.Edge(0, m.Occupied[k]) + m.step(0)*min(1, (level-before[k])/m.Shares[k])
	}
	return values, nil
}

// Grid implements [Distribution]. Its points are the centres of count equal bins.
func (m *Bins) Grid(ctx context.Context, count int) (*Grid, error) {
	sides := make([]interval, len(m.Low))
	for j := range sides {
		half := (m.High[j] - m.Low[j]) / float64(2*count)
		sides[j] = interval{m.Low[j] + half, m.High[j] - half}
	}
	return newGrid(m.Input, sides, count, func(points *data.Set) ([]float64, error) { return m.LogDensity(ctx, points) })
}

// Sample implements [model.Sampler].
func (m *Bins) Sample(ctx context.Context, at *data.Set, s model.Sampling) (*data.Set, error) {
	return drawRows(ctx, at, s, m.Input, len(m.Shares), func(k int) float64 { return m.Shares[k] }, func(random *rand.Rand, k int, x []float64) {
		for j, bin := len(x)-1, m.Occupied[k]; j >= 0; j, bin = j-1, bin/m.Settings.Bins[j] {
			x[j] = m.Edge(j, bin%m.Settings.Bins[j]) + random.Float64()*m.step(j)
		}
	})
}
