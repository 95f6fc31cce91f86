// Package shard fits models to more rows than one machine holds. A [Set] names
// blocks of rows in a task.Site's store. An [Estimator] learns from it by
// drawing some of the rows, and by passes over all, each block of which is a task.
package shard

import (
	"context"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/task"
)

// A Set is rows in blocks. All have a positive weight, and a target if any has. A row's ID is its position.
type Set struct {
	Blocks []Block
	// Width and Numbering are those of all the blocks together.
	Width     int
	Numbering data.Numbering
	// Respelled maps labels that are slips of another to that one.
	Respelled map[string]string
	// NoTarget hides the targets.
	NoTarget bool
	// Transforms are applied to the rows as they are read. Prepared is as in [data.Set].
	Transforms []Transform
	Prepared   bool
}

// A Transform is a fitted step of preparation.
type Transform interface {
	Apply(ctx context.Context, d *data.Set) (*data.Set, error)
}

// A Block is some stored rows.
type Block struct {
	Rows task.Ref[task.Rows]
	Len  int
	// Size is the result of [Size].
	Size int
}

// A block is full at so many rows, or at so much [Size]. A pass then takes from a
// tenth of a second to some seconds on it, and a few times 16 MB.
const (
	BlockRows = 1 << 17
	BlockSize = 1 << 21
)

// Size returns about how many numbers the rows of d make. A letter of text makes two, once its terms are counted.
func Size(d *data.Set) int {
	size := d.X.Stored() + 2*d.Len()
	for _, column := range d.Text {
		for _, cell := range column.Values {
			size += 2 * len(cell)
		}
	}
	return size
}

// Store stores rows as a block.
func Store(ctx context.Context, d *data.Set) (Block, error) {
	stored := *d
	stored.IDs = nil
	ref, err := task.Put(ctx, task.Pack(&stored))
	return Block{ref, d.Len(), Size(d)}, err
}

// Of stores sets with the same columns, each as a block.
func Of(ctx context.Context, sets ...*data.Set) (*Set, error) {
	s := &Set{}
	for _, d := range sets {
		d, err := d.ForAnyTargets(d != nil && d.Target != nil)
		if err != nil {
			return nil, err
		}
		b, err := Store(ctx, d)
		if err != nil {
			return nil, err
		}
		s.Add(b, d.Schema())
	}
	return s, nil
}

// Add appends a block whose rows have the given columns.
func (s *Set) Add(b Block, columns data.Schema) {
	// If any row uses index 0, the others' columns move up by one.
	switch {
	case len(s.Blocks) == 0:
		s.Numbering = columns.Numbering
	case s.Numbering == data.FromOne && columns.Numbering == data.FromZero:
		s.Numbering, s.Width = data.FromZero, s.Width+1
	case s.Numbering == data.FromZero && columns.Numbering == data.FromOne:
		columns.Width++
	}
	s.Blocks, s.Width = append(s.Blocks, b), max(s.Width, columns.Width)
}

// Len returns the number of rows.
func (s *Set) Len() int { return s.first(len(s.Blocks)) }

// first returns the position of a block's first row.
func (s *Set) first(block int) (position int) {
	for _, b := range s.Blocks[:block] {
		position += b.Len
	}
	return position
}

func (s *Set) size() (size int) {
	for _, b := range s.Blocks {
		size += b.Size
	}
	return size
}

// With returns the rows after one more transform.
func (s *Set) With(t Transform) *Set {
	changed := *s
	changed.Transforms = append(slices.Clip(s.Transforms), t)
	return &changed
}

// raw returns the rows before any transform.
func (s *Set) raw() *Set {
	return &Set{Blocks: s.Blocks, Width: s.Width, Numbering: s.Numbering, Respelled: s.Respelled}
}

// read returns the blocks from from up to, but without, to, before any transform.
func (s *Set) read(ctx context.Context, from, to int) (*data.Set, error) {
	sets := make([]*data.Set, to-from)
	err := par.Try(len(sets), func(k int) error {
		d, err := task.Load(ctx, s.Blocks[from+k].Rows)
		if err == nil {
			sets[k], err = s.conform(d)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	d, first := sets[0], s.first(from)
	if len(sets) > 1 {
		d = data.Concat(sets...)
	}
	d.IDs = data.Positions[int](first, first+d.Len())
	return d, ctx.Err()
}

// conform gives a block the columns and the labels of the whole.
func (s *Set) conform(d *data.Set) (_ *data.Set, err error) {
	if d.Numbering != s.Numbering {
		if d, err = (data.Schema{Numbering: s.Numbering}).Align(d); err != nil {
			return nil, err
		}
	}
	if d.Numbering != data.Fixed {
		d.X = d.X.Widened(s.Width)
	}
	for i := 0; len(s.Respelled) > 0 && i < d.Len(); i++ {
		if usual, slipped := s.Respelled[d.Target.Labels[i]]; slipped {
			d.Target.Labels[i] = usual
		}
	}
	return d, nil
}

// prepare applies the transforms to rows that were read.
func (s *Set) prepare(ctx context.Context, d *data.Set) (_ *data.Set, err error) {
	if s.NoTarget {
		d = d.WithTarget(nil)
	}
	for _, t := range s.Transforms {
		if d, err = t.Apply(ctx, d); err != nil {
			return nil, err
		}
	}
	prepared := *d
	prepared.Prepared = d.Prepared || s.Prepared
	return &prepared, nil
}

// bytes returns the memory that a fit needs for all the rows: they, their prepared copy, and their encodings.
func (s *Set) bytes() int64 { return 4 * 8 * int64(s.size()) }

// Fits reports whether the memory budget has room to fit a model to all the rows at once.
func (s *Set) Fits(ctx context.Context) bool { return s.bytes() <= job.Memory(ctx) }

// Join returns all the rows, unless they do not fit. The error then ends with otherwise.
func (s *Set) Join(ctx context.Context, otherwise string) (*data.Set, error) {
	if !s.Fits(ctx) {
		return nil, data.Invalid("all %d rows at once need %s of memory, and the budget is %s; allow that much with --memory, or %s",
			s.Len(), job.Size(s.bytes()), job.Size(job.Memory(ctx)), otherwise)
	}
	d, err := s.read(ctx, 0, len(s.Blocks))
	if err != nil {
		return nil, err
	}
	return s.prepare(ctx, d)
}
