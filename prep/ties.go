package prep

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
)

// Ties lets a missing cell follow the columns that it is tied to. For a model
// without a target, the mean would break the tie, and so make the row novel.
type Ties struct {
	// Residuals is the result of [kernel.FindTies].
	Residuals *data.Matrix `json:"residuals"`
	// Mean and Spread describe each column in the rows without a wild cell.
	Mean   []float64 `json:"mean"`
	Spread []float64 `json:"spread"`
}

// findTies looks among the complete rows of a sample of d. It returns nil if there are none.
func findTies(d *data.Set) *Ties {
	const mostRows = 2000
	if d.X.IsSparse() || d.X.Width() < 2 || d.X.Width() > kernel.WidestTies {
		return nil
	}
	d = d.Subset(slices.DeleteFunc(data.Spaced(d.Len(), mostRows), func(i int) bool { return slices.ContainsFunc(d.X.Row(i).Values, math.IsNaN) }))
	residuals := kernel.FindTies(d)
	if residuals == nil {
		return nil
	}
	d = kernel.WithoutWildCells(d)
	mean, spread := d.X.Spreads(d.Weights)
	return &Ties{residuals, mean, spread}
}

// fill returns x with those values in its missing cells that have the least sum of squares of the residuals
// and of their own standardised distances from the means. Cells that are in no tie get their means.
func (t *Ties) fill(x *data.Matrix) *data.Matrix {
	if t == nil || x.IsSparse() || x.Width() != len(t.Mean) {
		return x
	}
	x = x.Clone()
	for i := range x.Len() {
		if row := x.Row(i).Values; slices.ContainsFunc(row, math.IsNaN) {
			t.fillRow(row)
		}
	}
	return x
}

func (t *Ties) fillRow(row []float64) {
	var missing []int
	offsets := make([]float64, len(row))
	for j, x := range row {
		if offsets[j] = x - t.Mean[j]; math.IsNaN(x) {
			missing, offsets[j] = append(missing, j), 0
		}
	}
	ties, count := t.Residuals.Len(), len(missing)
	terms, goals := mat.NewDense(ties+count, count, nil), mat.NewVecDense(ties+count, nil)
	for k, j := range missing {
		terms.Set(ties+k, k, 1)
		for tie := range ties {
			terms.Set(tie, k, t.Residuals.Row(tie).At(j)*t.Spread[j])
		}
	}
	for tie := range ties {
		goals.SetVec(tie, -t.Residuals.RowDot(tie, offsets))
	}
	var moves mat.VecDense
	if moves.SolveVec(terms, goals) != nil { // only a cell that is not finite does that, and the caller names it
		return
	}
	for k, j := range missing {
		row[j] = t.Mean[j] + moves.AtVec(k)*t.Spread[j]
	}
}
