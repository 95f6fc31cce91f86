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
	const enoughRows, century = 1000, 36525
	if d.Target == nil || d.Columns == nil || d.X.IsSparse() {
		return e
	}
	e.Least, e.Most = d.Subset(data.Draw(d.Len(), min(d.Len(), enoughRows), 0)).X.Extremes()
	for j, column := range d.Columns {
		if column.Kind == data.Date { // later ones are usual, but not seconds in place of days
			e.Least[j], e.Most[j] = e.Least[j]-century, e.Most[j]+century
		}
	}
	return e
}

// far allows a few times the range to either side.
func (e Extent) far(j int, x float64) bool {
	const reach = 3
	if j >= len(e.Least) {
		return false
	}
	margin := reach * (e.Most[j] - e.Least[j])
	return margin > 0 && (x < e.Least[j]-margin || x > e.Most[j]+margin)
}

// noticeStrays names the columns of d whose cells are all missing, all far, or all tiny beside the mean. It reads one cell of most.
func (e Extent) noticeStrays(ctx context.Context, d *data.Set, means []float64) {
	const fewRows, manyRows, shrunk = 3, 10, 20
	for j := range min(len(e.Least), len(d.Columns), len(means)) {
		var far, tiny, missing, i int
	rows:
		for ; i < d.Len(); i++ {
			switch x := d.X.Row(i).At(j); {
			case math.IsNaN(x):
				missing++
			case e.far(j, x):
				far++
			case shrunk*math.Abs(x) >= means[j]:
				break rows
			case x != 0:
				tiny++
			}
		}
		switch {
		case i < d.Len():
		case missing == i && i >= fewRows:
			job.Notice(ctx, "column %s is empty, and is taken as the mean of the training rows", d.ColumnName(j))
		case far > 0 && far+missing == i, tiny >= manyRows, tiny >= fewRows && shrunk*e.Least[j] > means[j]:
			job.Notice(ctx, "column %s lies far from the training rows, where its mean was %.3g; is it in another unit?", d.ColumnName(j), means[j])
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
