package prep

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/par"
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
	if d, err = c.compress(d); err != nil {
		return nil, err
	}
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

// median sorts cells and returns the first value that half of the weight does not exceed.
func median(cells []cell) float64 {
	slices.SortFunc(cells, func(a, b cell) int { return cmp.Compare(a.value, b.value) })
	left := totalWeight(cells) / 2 * (1 - 1e-12) // rounding must not decide a tie
	for _, c := range cells {
		if left -= c.weight; left <= 0 {
			return c.value
		}
	}
	return cells[len(cells)-1].value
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
	d, err := c.compress(d)
	if err != nil {
		return nil, err
	}
	return c.Then.Apply(ctx, d)
}

func (c *Compression) compress(d *data.Set) (*data.Set, error) {
	shifted := d.X.Affine(c.Median, slices.Repeat([]float64{1}, len(c.Median)))
	x, err := mapCells(shifted, c.compressCell)
	return d.WithX(x, d.Columns), err
}

// compressCell takes a cell of column j, less its median.
func (c *Compression) compressCell(j int, value float64) float64 {
	if c.Spread[j] == 0 {
		return value
	}
	return math.Asinh(value / c.Spread[j])
}

// Check implements [model.Checker].
func (c *Compression) Check() error {
	if c.Then == nil || len(c.Spread) != len(c.Median) || len(c.Then.Factor) != len(c.Median) {
		return data.Invalid("tame needs a median, a spread and a scale for each column")
	}
	return nil
}
