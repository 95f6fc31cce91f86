package table

import (
	"cmp"
	"context"
	"io"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/lines"
	"github.com/kernfit/kernfit/internal/rawjson"
)

// A Message is rows that another program has sent, as CSV or its relatives,
// JSON or LIBSVM text. It is read as a file is, but never unpacked.
type Message struct {
	// Name stands for the message in errors, as a path does for a file.
	Name string
	Text string
	// JSON says that the text is that. Otherwise its content tells.
	JSON bool
	// Admit, unless nil, can refuse the message before its rows take any memory. It
	// gets their number so far, and that of the cells which a Schema has in them.
	Admit func(rows, cells int) error
}

// Open reads the header of the message.
func (m Message) Open(ctx context.Context, o Options) (*Reader, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	in := &input{name: m.Name, size: len(m.Text)}
	in.readFrom(strings.NewReader(m.Text))
	if isBinary(m.Text) || strings.HasPrefix(m.Text, gzipMagic) {
		return nil, data.Invalid("%s is not text; send CSV, JSON or LIBSVM text, uncompressed", m.Name)
	}
	if err := in.decode(o.Encoding); err != nil {
		return nil, err
	}
	open := openDelimited
	switch syntax, err := in.syntax(o); {
	case err != nil:
		return nil, err
	case syntax == jsonSyntax || m.JSON:
		open = openWholeJSON
	case syntax == libsvmSyntax: // it stores only the cells that it has
		if err := m.admit(strings.Count(m.Text, "\n")+strings.Count(m.Text, "\r"), nil); err != nil {
			return nil, err
		}
		f, err := openLIBSVM(in, o)
		return &Reader{format: f, input: in}, err
	}
	s, err := open(ctx, in, o)
	if err != nil {
		return nil, err
	}
	return m.read(ctx, s, o)
}

// OpenCells is [Message.Open] for a table that came in another shape, and has no Text. Cell returns
// the JSON of a number, string, truth value or null. With nil names, columns go by position.
func (m Message) OpenCells(ctx context.Context, names []string, rows, width int, cell func(i, j int) string, o Options) (*Reader, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	if width > MaxColumns {
		return nil, tooWide(m.Name)
	}
	var blocks []block
	for from, step := 0, 1+blockCells/max(1, width); from < rows; from += step {
		to := min(rows, from+step)
		blocks = append(blocks, block{to - from + 1, func(visit func(*row) error) (err error) {
			r := blankRow(0, width)
			for i := from; i < to && err == nil; i++ {
				for j := range width {
					r.setJSON(j, gjson.Parse(cell(i, j)))
				}
				r.line = i + 1
				err = visit(&r)
			}
			return err
		}})
	}
	s := &sheet{names: names, headerless: names == nil, numbered: true, next: func() ([]block, bool, error) { return blocks, true, nil }}
	return m.read(ctx, s, o)
}

func (m Message) admit(rows int, schema *data.Schema) error {
	switch {
	case m.Admit == nil:
		return nil
	case schema == nil:
		return m.Admit(rows, 0)
	}
	return m.Admit(rows, rows*schema.Inputs())
}

// read counts the rows of s as they are cut into blocks.
func (m Message) read(ctx context.Context, s *sheet, o Options) (*Reader, error) {
	next, rows := s.next, 0
	s.next = func() ([]block, bool, error) {
		blocks, last, err := next()
		for _, b := range blocks {
			rows += b.size - 1 // the size counts a line after the last line feed
		}
		return blocks, last, cmp.Or(err, m.admit(rows, o.Schema))
	}
	f, err := newGrid(ctx, s, m.Name, o)
	return &Reader{format: f, input: &input{}}, err
}

// openWholeJSON reads JSON that is in memory anyway: one row or a list of rows, in any layout, or else JSON Lines.
func openWholeJSON(_ context.Context, in *input, o Options) (*sheet, error) {
	var whole strings.Builder
	whole.Grow(in.size)
	if _, err := io.Copy(&whole, in); err != nil {
		return nil, err
	}
	text, f := strings.TrimSpace(whole.String()), newJSONFile(in, o)
	valid, err := rawjson.Check(text)
	if first, _, _ := strings.Cut(text, "\n"); err != nil && isRow(first) {
		valid = whole.String()
	} else if err != nil {
		return nil, data.Invalid("%s is not valid JSON: %w", in.name, err)
	} else {
		valid, f.numbered = rowsOnLines(valid), true
	}
	byLine := lines.NewReader(strings.NewReader(valid), in.name)
	byLine.Size = len(valid)
	f.readLines(byLine)
	return f.sheet()
}

func isRow(line string) bool {
	_, err := validRow(strings.TrimSpace(line))
	return err == nil
}

// rowsOnLines turns one row, or a list of rows, into JSON Lines.
func rowsOnLines(text string) string {
	if text[0] != '[' || !strings.ContainsAny(strings.TrimSpace(text[1:])[:1], "{[]") {
		return strings.ReplaceAll(text, "\n", " ")
	}
	var rows strings.Builder
	rows.Grow(len(text))
	for _, row := range rawjson.Members(text) {
		rows.WriteString(strings.ReplaceAll(row, "\n", " "))
		rows.WriteByte('\n')
	}
	return rows.String()
}
