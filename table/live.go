package table

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/lines"
	"github.com/kernfit/kernfit/libsvm"
)

// A Live reader hands on the rows of a pipe as they arrive. It reads CSV and
// its relatives, JSON Lines and LIBSVM text, with one row on each line, so that
// no bad row can take others with it. The lines that have arrived with the
// first row fix the layout and the kinds of the columns, where no Schema does.
// But a column that starts with a stray word, or with nothing, may change its kind in the first few rows.
type Live struct {
	input *input
	text  *lines.Reader
	parse func(context.Context, lines.Block) (*Table, error)
	grid  *liveGrid // nil for LIBSVM text
	// pending holds what is left of the latest block, last part first.
	pending []lines.Block
}

// A RowError is a line that could not be read. The reader goes on after it.
type RowError struct {
	error
	// Kept holds the row's cells in the columns of [Options.Keep]. They are empty where the line does not show them.
	Kept []data.TextColumn
}

// Unwrap returns the cause, which names the line.
func (e RowError) Unwrap() error { return e.error }

// OpenLive opens a file, or standard input for the path "-", and waits for its
// first row. It returns [io.EOF] if there is nothing but blank lines.
func OpenLive(ctx context.Context, path string, options Options) (*Live, error) {
	in, err := openInput(path, options)
	if err != nil {
		return nil, err
	}
	in.live = in.arrived
	l := &Live{input: in}
	if err := l.open(ctx, options); err != nil {
		in.close()
		return nil, err
	}
	l.text = lines.NewReader(in, in.name)
	l.text.Eager = true
	return l, nil
}

func (l *Live) open(ctx context.Context, o Options) error {
	in := l.input
	if isBinary(in.head()) {
		return data.Invalid("%s is not text, and a stream is CSV, JSON Lines or LIBSVM text", in.name)
	}
	if err := in.decode(o.Encoding); err != nil {
		return err
	}
	syntax, err := in.syntax(o)
	switch {
	case err != nil:
		return err
	case strings.TrimSpace(in.head()) == "":
		if _, err := in.Peek(in.Buffered() + 1); err != nil {
			return err
		}
		return noRows(in.name)
	case syntax == libsvmSyntax:
		l.parse = func(_ context.Context, b lines.Block) (*Table, error) {
			set, err := libsvm.ParseLines(b.Text, b.Line, in.name)
			if err != nil {
				return nil, err
			}
			return (&libsvmText{options: o}).table(set), nil
		}
		_, err = openLIBSVM(in, o)
		return err
	}
	l.grid, err = openLiveGrid(ctx, in, syntax, o)
	l.parse = l.grid.parseLines
	return err
}

// Next returns the next rows, at least one, and waits only if none has arrived.
// Its error is a [RowError] for a bad row, and [io.EOF] after the last. It leaves out no row for lack of a target.
func (l *Live) Next(ctx context.Context) (*Table, error) {
	for ctx.Err() == nil {
		if len(l.pending) == 0 {
			if l.text.Done() {
				return nil, io.EOF
			}
			var err error
			if l.pending, err = l.text.Next(); err != nil {
				return nil, err
			}
			continue
		}
		b := l.pending[len(l.pending)-1]
		l.pending = l.pending[:len(l.pending)-1]
		t, err := l.parse(ctx, b)
		switch {
		case err == nil && t.Len() > 0:
			return t, nil
		case err == nil:
		case !errors.Is(err, data.ErrInvalid):
			return nil, err
		case !l.halve(b):
			return nil, RowError{err, l.grid.keptOf(b)}
		}
	}
	return nil, ctx.Err()
}

// halve puts back a block that holds a bad row, in two parts, unless it is one line.
func (l *Live) halve(b lines.Block) bool {
	text := strings.TrimSuffix(b.Text, "\n")
	cut := strings.LastIndexByte(text[:len(text)/2], '\n') + 1
	if cut == 0 {
		cut = strings.IndexByte(text, '\n') + 1
	}
	if cut > 0 {
		later := lines.Block{Text: b.Text[cut:], Line: b.Line + strings.Count(text[:cut], "\n")}
		l.pending = append(l.pending, later, lines.Block{Text: text[:cut], Line: b.Line})
	}
	return cut > 0
}

// Close releases the file. It leaves standard input open.
func (l *Live) Close() { l.input.close() }
