package task

import (
	"context"

	"github.com/kernfit/kernfit/data"
)

// Rows is a set with the parts that a model file leaves out of it.
type Rows struct {
	Set     *data.Set
	Groups  []string
	Times   []float64
	Source  string
	Lines   []int
	Header  []string
	Missing []string
}

// Pack returns d as a work or a result holds it.
func Pack(d *data.Set) Rows {
	return Rows{d, d.Groups, d.Times, d.Source, d.Lines, d.Header, d.Missing}
}

// Unpack returns the set.
func (r Rows) Unpack() *data.Set {
	d := *r.Set
	d.Groups, d.Times, d.Source, d.Lines, d.Header, d.Missing = r.Groups, r.Times, r.Source, r.Lines, r.Header, r.Missing
	return &d
}

// Load reads a stored set.
func Load(ctx context.Context, ref Ref[Rows]) (*data.Set, error) {
	r, err := ref.Get(ctx)
	if err != nil {
		return nil, err
	}
	return r.Unpack(), nil
}
