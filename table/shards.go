package table

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"strconv"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/shard"
	"github.com/kernfit/kernfit/task"
)

func init() {
	task.Register[peeking]()
	task.Register[storing]()
}

// ReadShards reads files with the same columns into the store of the context's
// [task.Site], each as a task and in constant memory. The first rows fix the
// kinds of the columns. Files without rows are passed over, and rows as by [Read].
func ReadShards(ctx context.Context, files []task.File, options Options) (*shard.Set, error) {
	w := storing{Files: files}
	err := task.Each(ctx, "reading", peeking{files, options}, 1, func(_ int, settled Options) error {
		w.Options = settled
		return nil
	})
	if err != nil {
		return nil, err
	}
	s, all := &shard.Set{}, stored{Labels: map[string]int{}}
	err = task.Each(ctx, "reading", w, len(files), func(k int, file stored) error {
		for b, block := range file.Blocks {
			if numbered := file.Schemas[b].Numbering != data.Fixed; len(s.Blocks) > 0 && numbered != (s.Numbering != data.Fixed) {
				return data.Invalid("%s: of this file and those before it, only one side is LIBSVM text; shards must be of one kind", files[k].Name)
			}
			s.Add(block, file.Schemas[b])
		}
		all.add(file)
		return all.Marks.Add(file.Marks)
	})
	switch {
	case err != nil:
		return nil, err
	case len(s.Blocks) == 0:
		return nil, data.Invalid("no row of %s and the files beside it has both a target and a weight above 0", files[0].Name)
	case all.Untargeted > 0:
		noticeUntargeted(ctx, all.Untargeted, all.Untargeted+s.Len(), all.FirstUntargeted)
	}
	s.Respelled = new(speller).changes(ctx, all.Labels)
	return s, nil
}

// EachBatch calls visit with the rows of a shard, as [Reader.Next] gives them. A file may have none.
func EachBatch(ctx context.Context, file task.File, options Options, visit func(*Table) error) error {
	f, err := file.Open(ctx)
	if err != nil {
		return err
	}
	options.File, options.partial = f, true
	r, err := Open(ctx, file.Name, options)
	if errors.Is(err, errNoRows) {
		return nil
	}
	if err != nil {
		return err
	}
	defer r.Close()
	for {
		t, err := r.Next(ctx)
		if err == nil {
			err = visit(t)
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// Marks names a shard whose numbers have a decimal comma, and one in which nothing shows what 1.234 means.
type Marks struct{ Comma, Guess string }

// Add takes in those of other shards, and fails once it has one of each.
func (m *Marks) Add(other Marks) error {
	if m.Comma, m.Guess = cmp.Or(m.Comma, other.Comma), cmp.Or(m.Guess, other.Guess); m.Comma != "" && m.Guess != "" {
		return data.Invalid("%s has decimal commas, so a point in %s may stand between thousands; give --decimal comma if it does", m.Comma, m.Guess)
	}
	return nil
}

// peeking is the one task that reads the first rows, and gives the options under which all files have their columns.
type peeking struct {
	Files   []task.File
	Options Options
}

func (w peeking) Do(ctx context.Context, _ int) (Options, error) {
	o, found := w.Options, false
	for _, file := range w.Files {
		err := EachBatch(ctx, file, o, func(t *Table) error {
			if found = true; t.Numbering == data.Fixed {
				o.Schema = new(t.Schema())
			}
			if t.Target != nil && t.Target.Labels != nil && o.Schema != nil {
				// The first rows may be all of one class, and yet show that the target is a truth value.
				if o.Classes, _ = t.Target.Classes(); len(o.Classes) == 1 && slices.Contains(truthClasses, o.Classes[0]) {
					o.Classes = truthClasses
				}
			}
			return io.EOF
		})
		if found || err != nil {
			return o, err
		}
	}
	return o, data.Invalid("neither %s nor any file beside it has rows of data", w.Files[0].Name)
}

var truthClasses = []string{"false", "true"}

// storing has a task for each file, which stores its rows as blocks.
type storing struct {
	Files   []task.File
	Options Options
}

// stored is what has become of some files.
type stored struct {
	Blocks  []shard.Block
	Schemas []data.Schema // only the width and the numbering of each block
	// Labels counts the rows of each label, while those are few enough to be classes.
	Labels          map[string]int
	Untargeted      int
	FirstUntargeted string
	Marks           Marks
}

func (s *stored) add(other stored) {
	const mostLabels = 10_000
	if s.Untargeted == 0 {
		s.FirstUntargeted = other.FirstUntargeted
	}
	s.Untargeted += other.Untargeted
	for _, label := range slices.Sorted(maps.Keys(other.Labels)) {
		if len(s.Labels) < mostLabels {
			s.Labels[label] += other.Labels[label]
		}
	}
}

func (w storing) Do(ctx context.Context, k int) (stored, error) {
	var (
		pending    []*data.Set
		rows, size int
	)
	s := stored{Labels: map[string]int{}}
	flush := func() error {
		if len(pending) == 0 {
			return nil
		}
		d := data.Concat(pending...)
		block, err := shard.Store(ctx, d)
		s.Blocks, s.Schemas = append(s.Blocks, block), append(s.Schemas, data.Schema{Width: d.X.Width(), Numbering: d.Numbering})
		pending, rows, size = nil, 0, 0
		return err
	}
	err := EachBatch(ctx, w.Files[k], w.Options, func(t *Table) error {
		s.Marks = t.Marks
		d, err := w.usable(t.withoutTotals(ctx).Set, &s)
		if err != nil || d.Len() == 0 {
			return err
		}
		more := shard.Size(d)
		if len(pending) > 0 && (rows+d.Len() > shard.BlockRows || size+more > shard.BlockSize || d.Numbering != pending[0].Numbering) {
			err = flush()
		}
		pending, rows, size = append(pending, d), rows+d.Len(), size+more
		return err
	})
	if err != nil {
		return s, err
	}
	return s, flush()
}

// usable returns the rows of a batch that a fit learns from, and counts them in s.
func (w storing) usable(d *data.Set, s *stored) (*data.Set, error) {
	if err := w.checkTarget(d); err != nil {
		return nil, err
	}
	rows, batch := make([]int, 0, d.Len()), stored{Labels: map[string]int{}}
	for i := range d.Len() {
		switch {
		case d.Target != nil && d.Target.Missing(i):
			if batch.Untargeted++; batch.Untargeted == 1 {
				batch.FirstUntargeted = d.Place(i)
			}
		case d.Weight(i) > 0:
			if rows = append(rows, i); d.Target != nil && d.Target.Labels != nil {
				batch.Labels[d.Target.Labels[i]]++
			}
		}
	}
	if s.add(batch); len(rows) < d.Len() {
		d = d.Subset(rows)
	}
	return d, nil
}

// checkTarget refuses a target that is absent, or not of the kind that the first rows have.
func (w storing) checkTarget(d *data.Set) error {
	switch t := d.Target; {
	case w.Options.NoTarget:
	case t == nil:
		return data.Invalid("%s has no column for the target", d.Source)
	case t.Labels != nil && w.Options.Classes == nil && d.Numbering == data.Fixed:
		i := max(0, slices.IndexFunc(t.Labels, func(label string) bool {
			_, err := strconv.ParseFloat(label, 64)
			return err != nil && label != ""
		}))
		return data.Invalid("%s: the target is %q, but the first rows have numbers there; if all are classes, name the target in --text", d.Place(i), t.Labels[i])
	}
	return nil
}
