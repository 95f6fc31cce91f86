package prep

import (
	"context"
	"math"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/job"
)

// An Extent is about where the cells of each numeric feature lay in training. A
// whole column of new rows that lies far from there is most likely in another unit.
type Extent struct {
	Least []float64 `json:"least,omitempty"`
	Most  []float64 `json:"most,omitempty"`
}

// extentOf measures the named columns of a supervised model. For any other, far rows are what it is to find.
func extentOf(d *data.Set) (e Extent) {
	const enoughRows = 1000
	if d.Target != nil && d.Columns != nil && !d.X.IsSparse() {
		e.Least, e.Most = d.Subset(data.Draw(d.Len(), min(d.Len(), enoughRows), 0)).X.Extremes()
	}
	return e
}

// near allows a few times the range to either side, but not the step from thousands down to ones.
func (e Extent) near(j int, x float64) bool {
	const reach, shrunk = 3, 20
	least, most := e.Least[j], e.Most[j]
	if x >= least && x <= most {
		return true
	}
	margin := reach * (most - least)
	return !(margin > 0) || x >= least-margin && x <= most+margin && shrunk*math.Abs(x) >= least
}

// strays reports whether one row has a cell that is not near.
func (e Extent) strays(x data.Vector, columns []data.Column) bool {
	for j := range min(len(e.Least), len(columns)) {
		if value := x.At(j); !e.near(j, value) && !math.IsNaN(value) && columns[j].Kind != data.Date {
			return true
		}
	}
	return false
}

// noticeStrays names the columns of d that have no cell near the training rows'. It reads one cell of most.
func (e Extent) noticeStrays(ctx context.Context, d *data.Set) {
	const fewRows = 3 // fewer may all lack a cell by chance
	for j := range min(len(e.Least), len(d.Columns)) {
		filled, near := false, d.Columns[j].Kind == data.Date
		for i := 0; i < d.Len() && !near; i++ {
			if x := d.X.Row(i).At(j); !math.IsNaN(x) {
				filled, near = true, e.near(j, x)
			}
		}
		switch {
		case near:
		case filled:
			job.Notice(ctx, "column %s lies far outside the training rows, which ran from about %.3g to %.3g; is it in another unit?", d.ColumnName(j), e.Least[j], e.Most[j])
		case d.Len() >= fewRows:
			job.Notice(ctx, "column %s is empty, and is taken as the mean of the training rows", d.ColumnName(j))
		}
	}
}

// Check implements [model.Checker].
func (e Extent) Check() error {
	if len(e.Least) != len(e.Most) {
		return data.Invalid("the extent has %d least values, and %d greatest", len(e.Least), len(e.Most))
	}
	return nil
}
