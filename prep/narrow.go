package prep

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/kernfit/kernfit/data"
)

// A Narrowing is the transform that drops the empty columns of very wide numbered
// rows, such as hashed features, so that nothing after it costs time or memory by the width.
//
// A last column holds the length of what a new row has in the dropped ones.
// Its distances and dot products with the training rows thus stay as they were.
type Narrowing struct {
	// Used lists the columns that are kept, and Numbering gives their names.
	Used      []int          `json:"used"`
	Numbering data.Numbering `json:"numbering"`

	once    sync.Once
	columns []data.Column
}

// Narrow is the step that gives a [Narrowing] where the columns have no names and
// the matrix [data.Matrix.IsHollow], and otherwise [Raw]. A pipeline runs it unasked.
type Narrow struct{}

// Fit implements [Step].
func (n Narrow) Fit(ctx context.Context, d *data.Set) (Transform, error) {
	if err := d.Check(); err != nil {
		return nil, err
	}
	return n.gather(ctx, source{Set: d})
}

func (Narrow) gather(ctx context.Context, d source) (Transform, error) {
	if d.Columns != nil || !d.X.IsHollow() {
		return Raw{}, nil
	}
	used, err := d.filled(ctx)
	return &Narrowing{Used: used, Numbering: d.Numbering}, err
}

// Apply implements [Transform].
func (n *Narrowing) Apply(_ context.Context, d *data.Set) (*data.Set, error) {
	if err := d.Check(); err != nil {
		return nil, err
	}
	starts, all := make([]int, 1, d.Len()+1), data.Vector{Index: make([]int32, 0, d.X.Stored()), Values: make([]float64, 0, d.X.Stored())}
	for i := range d.Len() {
		all = n.appendRow(all, d.X.Row(i))
		starts = append(starts, len(all.Values))
	}
	x, err := data.NewSparse(len(n.Used)+1, starts, all.Index, all.Values)
	if err != nil {
		return nil, err
	}
	n.once.Do(n.nameColumns)
	return withFeatures(d, x, n.columns), nil
}

func (n *Narrowing) appendRow(out, row data.Vector) data.Vector {
	rest := 0.0
	for k, x := range row.Values {
		if j, used := slices.BinarySearch(n.Used, row.Column(k)); used {
			out.Index, out.Values = append(out.Index, int32(j)), append(out.Values, x)
		} else {
			rest = math.Hypot(rest, x)
		}
	}
	if rest != 0 {
		out.Index, out.Values = append(out.Index, int32(len(n.Used))), append(out.Values, rest)
	}
	return out
}

func (n *Narrowing) nameColumns() {
	source := data.Set{Numbering: n.Numbering}
	for _, j := range n.Used {
		n.columns = append(n.columns, data.Column{Name: source.ColumnName(j)})
	}
	n.columns = append(n.columns, data.Column{Name: "(others)"})
}

// Check implements [model.Checker].
func (n *Narrowing) Check() error {
	if !ascendingBelow(n.Used, math.MaxInt32) {
		return data.Invalid("the columns of a narrowing are out of order")
	}
	return nil
}
