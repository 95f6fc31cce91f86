package table

import (
	"context"
	"strconv"
	"strings"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/libsvm"
)

// startsAsLIBSVM reports whether the first line that is more than a label holds index:value pairs.
func startsAsLIBSVM(head string) bool {
	for line := range strings.Lines(head) {
		line, _, _ = strings.Cut(line, "#")
		fields := strings.Fields(line)
		if len(fields) == 0 {
			continue
		}
		_, err := strconv.ParseFloat(fields[0], 64)
		switch labelled := err == nil; {
		case len(fields) == 1 && labelled:
			continue
		case len(fields) == 1:
			return false
		case labelled:
			return isPair(fields[1])
		}
		return isPair(fields[1]) && (isPair(fields[0]) || len(fields) > 2 && isPair(fields[2]))
	}
	return false
}

func isPair(field string) bool {
	index, value, found := strings.Cut(field, ":")
	return found && (index == "qid" || allDigits(index)) && !strings.Contains(value, ":")
}

// libsvmText is the format whose rows have a label and numbered columns, and so no roles to give out.
type libsvmText struct {
	in        *input
	options   Options
	batches   *libsvm.TextReader
	numbering data.Numbering // of the latest batch
}

func openLIBSVM(in *input, o Options) (format, error) {
	if o.Target+o.Weight+o.Variance+o.Group+o.Time != "" || len(o.Ignore)+len(o.Keep)+len(o.Text) > 0 {
		return nil, data.Invalid("%s is LIBSVM text, whose columns have no names: --target, --ignore, --weight, --variance, --keep, --group, --time and --text need a table", in.name)
	}
	return &libsvmText{in: in, options: o, batches: libsvm.NewTextReader(in, in.name)}, nil
}

func (f *libsvmText) all(ctx context.Context) (*Table, error) {
	set, err := libsvm.ReadText(ctx, f.in, f.in.name)
	if err != nil {
		return nil, err
	}
	return f.table(set), f.checkNumbering(ctx, set)
}

func (f *libsvmText) next(ctx context.Context) (*Table, error) {
	set, err := f.batches.Next(ctx)
	if err != nil {
		return nil, err
	}
	// Only a model that knows its own numbering gives an index the same column in every batch.
	schema := f.options.Schema
	if f.numbering == data.FromOne && set.Numbering == data.FromZero && schema != nil && schema.Numbering == data.Fixed {
		return nil, data.Invalid("%s or soon after: index 0 first appears, but the rows before were read as numbered from 1; write 0:0 in the first row", set.Place(0))
	}
	return f.table(set), f.checkNumbering(ctx, set)
}

func (f *libsvmText) table(set *data.Set) *Table {
	if f.options.NoTarget {
		set.Target = nil
	}
	return &Table{Set: set}
}

// checkNumbering looks at the first rows that use index 0 where the training rows did not, or the reverse.
// Sparse rows may do so by chance. They are shifted if their other end is too, and most use the index that is new.
func (f *libsvmText) checkNumbering(ctx context.Context, set *data.Set) error {
	schema, before := f.options.Schema, f.numbering
	if f.numbering = set.Numbering; schema == nil || schema.Numbering == data.Fixed || set.Numbering == schema.Numbering || set.Numbering == before {
		return nil
	}
	novel, using := 0, 0 // the column that training did not have, if the rows are shifted
	if set.Numbering == data.FromOne {
		novel = schema.Width - 1
	}
	for i := 0; i < set.Len() && set.X.Width() == schema.Width; i++ {
		if set.X.Row(i).At(novel) != 0 {
			using++
		}
	}
	switch shifted := 2*using > set.Len(); {
	case shifted && set.Numbering == data.FromOne:
		return data.Invalid("%s has the indices 1 to %d, and the training rows had 0 to %d, so every column would be off by one; "+
			"number them alike or, if they are, write 0:0 in the first row", set.Source, schema.Width, schema.Width-1)
	case shifted:
		return data.Invalid("%s has the indices 0 to %d, and the training rows had 1 to %d, so every column would be off by one; "+
			"number them alike or, if they are, write %[3]d:0 in the first row", set.Source, schema.Width-1, schema.Width)
	case set.Numbering == data.FromZero:
		job.Notice(ctx, "%s uses index 0, and the training rows did not; if they count from 1 and these from 0, every column is off by one", set.Source)
	case using > 0:
		job.Notice(ctx, "%s does not use index 0, and the training rows did; if they count from 0 and these from 1, every column is off by one", set.Source)
	}
	return nil
}
