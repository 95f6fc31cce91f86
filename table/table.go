// Package table reads data files as people have them: CSV and its relatives,
// xlsx, Parquet, .npy, JSON Lines and LIBSVM text, plain or gzipped. It tells
// the format, the header and each column's kind from the content, and stops
// with a message where a file could mean two things.
//
// [Read] loads a whole file; [Open] streams one in constant memory; [OpenLive] hands on rows as they arrive.
package table

import (
	"context"
	"errors"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/words"
	"github.com/kernfit/kernfit/job"
)

// A Table is a set, with the columns that were kept aside, row for row.
type Table struct {
	*data.Set
	// Marks is for comparing a shard with the others.
	Marks Marks
	// Kept holds the columns of [Options.Keep], as the file has them.
	Kept []data.TextColumn
}

// Read reads a whole file, or standard input for the path "-". Rows that lack
// the target, and rows of totals, are left out with a notice.
func Read(ctx context.Context, path string, options Options) (*Table, error) {
	r, err := Open(ctx, path, options)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	t, err := r.format.all(ctx)
	switch {
	case err != nil:
		return nil, err
	case t.Len() == 0:
		return nil, noRows(r.input.name)
	}
	return t.withoutTotals(ctx).withTargets(ctx)
}

var errNoRows = errors.New("has no rows of data")

func noRows(source string) error { return data.Invalid("%s %w", source, errNoRows) }

// withTargets returns the rows whose target is not missing.
func (t *Table) withTargets(ctx context.Context) (*Table, error) {
	if t.Target == nil {
		return t, nil
	}
	rows, firstMissing := make([]int, 0, t.Len()), -1
	for i := range t.Len() {
		if !t.Target.Missing(i) {
			rows = append(rows, i)
		} else if firstMissing < 0 {
			firstMissing = i
		}
	}
	switch len(rows) {
	case t.Len():
		return t, nil
	case 0:
		return nil, data.Invalid("%s: no row has a value for the target %s", t.Source, t.Target.Name)
	}
	noticeUntargeted(ctx, t.Len()-len(rows), t.Len(), t.Place(firstMissing))
	if t.Missing != nil {
		job.Notice(ctx, "the markers of --missing hold for the target too: %s", words.Listing(t.Missing))
	}
	return t.subset(rows), nil
}

// subset returns some rows, as if the file had no others.
func (t *Table) subset(rows []int) *Table {
	rest := &Table{Set: t.Subset(rows), Kept: (&data.Set{X: t.X, Text: t.Kept}).Subset(rows).Text}
	rest.IDs = nil
	return rest
}

func noticeUntargeted(ctx context.Context, missing, rows int, first string) {
	job.Notice(ctx, "left out %d of %d rows that have no target (the first: %s)", missing, rows, first)
}

// A Reader reads a file in batches of a few megabytes. Without
// [Options.Schema], the first batch fixes the kinds of the columns.
type Reader struct {
	format format
	input  *input
	rows   int // returned so far
}

// Open opens a file, or standard input for the path "-", and reads its header.
func Open(ctx context.Context, path string, options Options) (*Reader, error) {
	in, err := openInput(path, options)
	if err != nil {
		return nil, err
	}
	f, err := openFormat(ctx, in, options)
	if err != nil {
		in.close()
		return nil, err
	}
	return &Reader{format: f, input: in}, nil
}

// Next returns the next rows, at least one, or [io.EOF] after the last. It
// leaves out no row for lack of a target. The set's IDs count from the start of the file.
func (r *Reader) Next(ctx context.Context) (*Table, error) {
	for {
		t, err := r.format.next(ctx)
		if err != nil {
			return nil, err
		}
		if t.Len() == 0 {
			continue
		}
		t.IDs = make([]int, t.Len())
		for i := range t.IDs {
			t.IDs[i] = r.rows + i
		}
		r.rows += t.Len()
		return t, nil
	}
}

// Close releases the file. It leaves standard input open.
func (r *Reader) Close() { r.input.close() }
