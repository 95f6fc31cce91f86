package prep

import (
	"cmp"
	"context"
	"math"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/internal/simd"
)

// Tame pulls in heavy tails, and then standardises. Choose it for counts,
// amounts and sizes, where a few huge values would squeeze the rest together.
//
// A measurement x becomes asinh((x − m)/s), where m is its median and s the
// median distance from m of the other cells. That is straight near m and
// logarithmic far from it, takes either sign, and does not depend on units.
// Dates are only standardised.
type Tame struct{}

// Fit implements [Step].
func (Tame) Fit(ctx context.Context, d *data.Set) (Transform, error) {
	d, err := numericRows(ctx, d)
	if err != nil {
		return nil, err
	}
	c := &Compression{Median: make([]float64, d.X.Width()), Spread: make([]float64, d.X.Width())}
	cellsOf := byColumn(d)
	err = par.TryRanges(d.X.Width(), par.Grain(d.X.Stored()/max(1, d.X.Width())), func(from, to int) error {
		for j := from; j < to; j++ {
			if d.Columns == nil || d.Columns[j].Kind == data.Number {
				c.Median[j], c.Spread[j] = medianAndSpread(cellsOf(j))
			}
		}
		return ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	d = c.compress(d)
	c.Then, err = standardize(d, d.X)
	return c, err
}

type cell struct{ value, weight float64 }

// byColumn returns a function that lists the cells of a column, once each.
// The zeros that sparse rows leave out count as one heavy cell.
func byColumn(d *data.Set) func(j int) []cell {
	if !d.X.IsSparse() {
		return func(j int) []cell {
			cells := make([]cell, d.Len())
			for i := range cells {
				cells[i] = cell{d.X.Row(i).Values[j], d.Weight(i)}
			}
			return cells
		}
	}
	stored, total := make([][]cell, d.X.Width()), 0.0
	for i := range d.Len() {
		row := d.X.Row(i)
		total += d.Weight(i)
		for k, j := range row.Index {
			stored[j] = append(stored[j], cell{row.Values[k], d.Weight(i)})
		}
	}
	return func(j int) []cell {
		if len(stored[j]) == d.Len() {
			return stored[j]
		}
		return append(stored[j], cell{0, total - totalWeight(stored[j])})
	}
}

func totalWeight(cells []cell) (total float64) {
	for _, c := range cells {
		total += c.weight
	}
	return total
}

// medianAndSpread overwrites cells. Both results are 0 for a constant column.
func medianAndSpread(cells []cell) (middle, spread float64) {
	middle = median(cells)
	others := cells[:0]
	for _, c := range cells {
		if !data.OnlyRounding(math.Abs(c.value-middle), middle) {
			others = append(others, cell{math.Abs(c.value - middle), c.weight})
		}
	}
	if len(others) == 0 {
		return 0, 0
	}
	return middle, median(others)
}

// median reorders cells and returns the first value that half of the weight does not exceed. It is Hoare's selection.
func median(cells []cell) float64 {
	left := totalWeight(cells) / 2 * (1 - 1e-12) // rounding must not decide a tie
	// Pivots at golden steps suit sorted and periodic columns, and do not affect the result.
	for place := 0.5; ; place = math.Mod(place+math.Phi, 1) {
		pivot := cells[int(place*float64(len(cells)))].value
		count := partition(cells, pivot)
		onlyPivots := count == 0
		if onlyPivots {
			count = partition(cells, math.Nextafter(pivot, math.Inf(1)))
		}
		switch below := totalWeight(cells[:count]); {
		case onlyPivots && (below >= left || count == len(cells) || count == 0):
			return pivot
		case below >= left:
			cells = cells[:count]
		default:
			cells, left = cells[count:], left-below
		}
	}
}

// partition moves the cells below a limit to the front, and counts them. It has no branch to mispredict.
func partition(cells []cell, limit float64) (count int) {
	for i, c := range cells {
		cells[i], cells[count] = cells[count], c
		step := 0
		if c.value < limit {
			step = 1
		}
		count += step
	}
	return count
}

// Compression is the transform of [Tame]. Columns whose Spread is 0 are not compressed.
type Compression struct {
	Median []float64 `json:"median"`
	Spread []float64 `json:"spread"`
	Then   *Affine   `json:"then"`
}

// Apply implements [Transform].
func (c *Compression) Apply(ctx context.Context, d *data.Set) (*data.Set, error) {
	if err := checkWidth(d, len(c.Median)); err != nil {
		return nil, err
	}
	return c.Then.Apply(ctx, c.compress(d))
}

func (c *Compression) compress(d *data.Set) *data.Set {
	x := d.X.Affine(c.Median, c.factors()) // nothing else has it yet, so it may still change
	par.Ranges(x.Len(), par.Grain(x.Stored()/max(1, x.Len())), func(from, to int) {
		bent := make([]float64, 0, (to-from)*len(x.Row(from).Values))
		for i := from; i < to; i++ {
			bent = append(bent, x.Row(i).Values...)
		}
		simd.Asinh(bent)
		for i := from; i < to; i++ {
			bent = c.take(x.Row(i), bent)
		}
	})
	return d.WithX(x, d.Columns)
}

func (c *Compression) factors() []float64 {
	factors := make([]float64, len(c.Spread))
	for j, spread := range c.Spread {
		factors[j] = 1 / cmp.Or(spread, 1)
	}
	return factors
}

// take gives a row's compressed columns their values from the start of bent, and returns the rest of that.
func (c *Compression) take(row data.Vector, bent []float64) []float64 {
	for k := range row.Values {
		if c.Spread[row.Column(k)] != 0 {
			row.Values[k] = bent[k]
		}
	}
	return bent[len(row.Values):]
}

// Check implements [model.Checker].
func (c *Compression) Check() error {
	if c.Then == nil || len(c.Spread) != len(c.Median) || len(c.Then.Factor) != len(c.Median) {
		return data.Invalid("tame needs a median, a spread and a scale for each column")
	}
	return nil
}
