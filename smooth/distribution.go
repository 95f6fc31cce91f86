package smooth

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/model"
)

// A Distribution is a fitted density: a [*Density] or [*Bins].
type Distribution interface {
	model.Sampler
	// LogDensity returns the natural logarithm of the density at each row of d.
	LogDensity(ctx context.Context, d *data.Set) ([]float64, error)
	// CDF returns the probability of a value up to that of each row of d. It needs a density of one column.
	CDF(ctx context.Context, d *data.Set) ([]float64, error)
	// Quantiles returns the values at which CDF reaches the levels.
	Quantiles(ctx context.Context, levels ...float64) ([]float64, error)
	// Grid returns the density on a grid that covers it, with count points along each column.
	Grid(ctx context.Context, count int) (*Grid, error)
}

// A Grid holds a density at evenly spaced points, for drawing.
type Grid struct {
	// Points has a row for each point. The last column varies fastest.
	Points *data.Set
	// Density is not a logarithm. Its error is at most 1e-6 of the highest density.
	Density []float64
}

func newGrid(columns data.Schema, sides []interval, count int, logDensity func(*data.Set) ([]float64, error)) (*Grid, error) {
	const mostPoints = 1 << 24
	size := math.Pow(float64(count), float64(len(sides)))
	if count < 2 || size > mostPoints {
		return nil, data.Invalid("a grid needs at least 2 points along each of the %d columns, and at most %d in all", len(sides), mostPoints)
	}
	values := make([]float64, int(size)*len(sides))
	for i := range int(size) {
		for j, rest := len(sides)-1, i; j >= 0; j, rest = j-1, rest/count {
			v := sides[j]
			values[i*len(sides)+j] = min(v.low+(v.high-v.low)*float64(rest%count)/float64(count-1), v.high)
		}
	}
	points := &data.Set{X: dense(values, len(sides)), Columns: columns.Columns, Numbering: columns.Numbering}
	density, err := logDensity(points)
	if err != nil {
		return nil, err
	}
	for i, log := range density {
		density[i] = math.Exp(log)
	}
	return &Grid{points, density}, nil
}

// Grid implements [Distribution]. It reaches four bandwidths past the rows, or to the bounds.
func (m *Density) Grid(ctx context.Context, count int) (*Grid, error) {
	if err := m.Check(); err != nil {
		return nil, err
	}
	least, most := m.extremes()
	sides := make([]interval, len(least))
	for j, h := range m.frame.bandwidth {
		if sides[j] = (interval{least[j] - 4*h, most[j] + 4*h}); m.walls.bounds != nil {
			sides[j] = interval{max(sides[j].low, m.walls.bounds[j].low), min(sides[j].high, m.walls.bounds[j].high)}
		}
	}
	return newGrid(m.Rows.Schema(), sides, count, func(points *data.Set) ([]float64, error) { return m.logDensity(ctx, points, true) })
}

func checkOneColumn(width int) error {
	if width != 1 {
		return data.Invalid("a distribution function and quantiles need a density of one column, and this one has %d", width)
	}
	return nil
}

func (m *Density) newLine() (*mixture, error) {
	if err := checkOneColumn(m.frame.width()); err != nil {
		return nil, err
	}
	points, err := m.frame.points(m.Rows)
	if err != nil {
		return nil, err
	}
	c := column{points, m.Rows.Weights}
	if m.Settings.Adaptive {
		order := c.order()
		return newMixture(m.profile, column{pick(points, order), pick(c.weights, order)}, pick(m.Stretch, order)), nil
	}
	if c = c.sorted(); m.profile.isGaussian() && len(points) >= latticeRows && gatherable(c.values) {
		nodes := gather(c)
		return gatheredMixture(scaled(nodes.values, spacing), nodes.weights), nil
	}
	return newMixture(m.profile, c, nil), nil
}

// alongLine replaces each of the values by what f makes of it.
func (m *Density) alongLine(ctx context.Context, values []float64, f func(line *mixture, value float64) float64) ([]float64, error) {
	line, err := m.line()
	if err != nil {
		return nil, err
	}
	return values, par.TryRanges(len(values), 1+4096/len(line.centres), func(from, to int) error {
		for i := from; i < to; i++ {
			values[i] = f(line, values[i])
		}
		return ctx.Err()
	})
}

// CDF implements [Distribution]. With 8,192 rows or more it may be off by 1e-5.
func (m *Density) CDF(ctx context.Context, d *data.Set) ([]float64, error) {
	if err := m.Check(); err != nil {
		return nil, err
	}
	points, err := m.frame.queries(m.Rows, d)
	if err != nil {
		return nil, err
	}
	return m.alongLine(ctx, points, m.walls.cdf)
}

// Quantiles implements [Distribution].
func (m *Density) Quantiles(ctx context.Context, levels ...float64) ([]float64, error) {
	if err := cmp.Or(m.Check(), checkLevels(levels)); err != nil {
		return nil, err
	}
	return m.alongLine(ctx, slices.Clone(levels), func(line *mixture, level float64) float64 {
		if m.walls.placed == nil {
			return m.frame.origin[0] + line.quantile(level)*m.frame.bandwidth[0]
		}
		v, reach := m.walls.placed[0], m.walls.reach(fullDrop)
		z := findRoot(func(z float64) float64 { return m.walls.cdf(line, z) - level },
			max(v.low, line.centres[0]-reach), min(v.high, line.centres[len(line.centres)-1]+reach), 1e-9)
		return min(max(m.frame.origin[0]+z*m.frame.bandwidth[0], m.walls.bounds[0].low), m.walls.bounds[0].high)
	})
}
