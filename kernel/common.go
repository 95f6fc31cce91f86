package kernel

import (
	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/par"
)

// A vote finds the value that fills more than half of a column, if any does. It is that of Boyer and Moore (1991), with weights.
type vote struct{ value, lead float64 }

func (v *vote) add(x, w float64) {
	if x == v.value {
		v.lead += w
	} else if v.lead -= w; v.lead < 0 {
		v.value, v.lead = x, -v.lead
	}
}

// commonValues returns, for each column, the winner of its vote and that value's share of the weight.
func commonValues(d *data.Set) (common, share []float64) {
	if d.X.IsSparse() {
		return commonSparse(d)
	}
	const leastBand = 64 // columns, so that a task reads whole cache lines
	common, share = make([]float64, d.X.Width()), make([]float64, d.X.Width())
	par.Ranges(d.X.Width(), max(leastBand, par.Grain(d.Len())), func(from, to int) {
		votes, found, total := make([]vote, to-from), make([]float64, to-from), totalWeight(d)
		for i := range d.Len() {
			w := d.Weight(i)
			for j, x := range d.X.Row(i).Values[from:][:len(votes)] {
				votes[j].add(x, w)
			}
		}
		for i := range d.Len() {
			w := d.Weight(i)
			for j, x := range d.X.Row(i).Values[from:][:len(votes)] {
				if x == votes[j].value {
					found[j] += w
				}
			}
		}
		for j, v := range votes {
			common[from+j], share[from+j] = v.value, found[j]/total
		}
	})
	return common, share
}

func commonSparse(d *data.Set) (common, share []float64) {
	votes, stored, total := make([]vote, d.X.Width()), make([]float64, d.X.Width()), totalWeight(d)
	for i := range d.Len() {
		row, w := d.X.Row(i), d.Weight(i)
		for k, j := range row.Index {
			votes[j].add(row.Values[k], w)
			stored[j] += w
		}
	}
	common, share = make([]float64, len(votes)), make([]float64, len(votes))
	for j, v := range votes {
		v.add(0, total-stored[j])
		if common[j] = v.value; v.value == 0 {
			share[j] = 1 - stored[j]/total
		}
	}
	for i := range d.Len() {
		row, w := d.X.Row(i), d.Weight(i)/total
		for k, j := range row.Index {
			if row.Values[k] == common[j] {
				share[j] += w
			}
		}
	}
	return common, share
}

func totalWeight(d *data.Set) (total float64) {
	for i := range d.Len() {
		total += d.Weight(i)
	}
	return total
}
