package table

import (
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/lines"
)

// delimited is CSV, TSV and their relatives.
type delimited struct {
	source    string
	separator byte
}

// newDelimited finds the separator, and reports whether the first line declares it.
func newDelimited(in *input, o Options) (_ delimited, declared bool) {
	head := in.head()
	separator, declared := declaredSeparator(head)
	if named, ok := namedSeparators[o.Separator]; ok {
		separator = named
	} else if o.Separator != "" {
		separator = o.Separator[0]
	} else if !declared {
		separator = detectSeparator(head)
	}
	return delimited{in.name, separator}, declared
}

func openDelimited(_ context.Context, in *input, o Options) (*sheet, error) {
	f, declared := newDelimited(in, o)
	text := lines.NewReader(in, in.name)
	text.Cut, text.Size = f.cut, in.size
	next := func() ([]block, bool, error) {
		batch, err := text.Next()
		blocks := make([]block, len(batch))
		for k, b := range batch {
			if declared && b.Line == 1 {
				_, b.Text, _ = strings.Cut(b.Text, "\n")
				b.Line++
			}
			blocks[k] = f.block(b)
		}
		return blocks, text.Done(), err
	}
	return &sheet{next: next, ofLines: f.ofLines, fullRows: true, pointInDoubt: f.separator == ';'}, nil
}

func (f delimited) block(b lines.Block) block {
	return block{strings.Count(b.Text, "\n") + 1, func(visit func(*row) error) error { return f.each(b, visit) }}
}

// ofLines lets no quoted cell run past the end of its line.
func (f delimited) ofLines(b lines.Block) (block, error) {
	if !strings.Contains(b.Text, `"`) {
		return f.block(b), nil
	}
	text, number := []byte(b.Text), b.Line
	for line := range bytes.Lines(text) {
		if _, err := f.cut(line, number, true); err != nil {
			return block{}, err
		}
		number++
	}
	return f.block(lines.Block{Text: string(text), Line: b.Line}), nil
}

// each visits the rows of a block that are not blank.
func (f delimited) each(b lines.Block, visit func(*row) error) error {
	if len(b.Text) > MaxColumns && f.hasWideRow(b.Text) {
		return tooWide(f.source)
	}
	if strings.Contains(b.Text, `"`) {
		return f.eachQuoted(b, visit)
	}
	r := row{line: b.Line}
	for line := range strings.Lines(b.Text) {
		r.texts = f.split(strings.TrimRight(line, "\r\n"), r.texts[:0])
		if r.firstFilled() != "" {
			if err := visit(&r); err != nil {
				return err
			}
		}
		r.line++
	}
	return nil
}

// hasWideRow reports whether a row has more than MaxColumns cells, without the memory that splitting it would take.
func (f delimited) hasWideRow(text string) bool {
	separators, quoted := 0, false
	for i := 0; i < len(text) && separators <= MaxColumns; i++ {
		switch c := text[i]; {
		case c == '"': // one inside a plain cell, as in 5" nail, opens nothing
			quoted = !quoted && (i == 0 || text[i-1] == f.separator || text[i-1] == '"' || text[i-1] == '\n')
		case quoted:
		case c == '\n':
			separators = 0
		case f.separator != blanks && c == f.separator, f.separator == blanks && c <= ' ' && i > 0 && text[i-1] > ' ':
			separators++
		}
	}
	return separators > MaxColumns
}

// split appends the cells of a line without quotes, at several times the speed of a CSV parser.
func (f delimited) split(line string, cells []string) []string {
	if f.separator == blanks {
		return append(cells, strings.Fields(line)...)
	}
	start := 0
	for i := range len(line) {
		if line[i] == f.separator {
			cells, start = append(cells, line[start:i]), i+1
		}
	}
	return append(cells, line[start:])
}

func (f delimited) eachQuoted(b lines.Block, visit func(*row) error) error {
	records := f.records(b.Text)
	var r row
	for {
		cells, err := records.Read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return data.Invalid("%s, after line %d: %w", f.source, b.Line, err)
		}
		line, _ := records.FieldPos(0)
		r.line, r.texts = b.Line+line-1, cells
		if f.separator == '\t' && slices.ContainsFunc(cells, func(cell string) bool { return spansRows(cell, len(cells)) }) {
			return data.Invalid(`%s, line %d: a cell starts with a quote, and what follows up to the next one looks like rows; put the whole cell in quotes, and write each quote inside as ""`, f.source, r.line)
		}
		if f.separator == blanks && cells[len(cells)-1] == "" {
			r.texts = cells[:len(cells)-1]
		}
		// A lone "" is how a table of one column writes a missing cell.
		if r.firstFilled() != "" || len(r.texts) == 1 && cells[0] == "" {
			if err := visit(&r); err != nil {
				return err
			}
		}
	}
}

// spansRows reports whether each further line of a cell has the tabs of a row. Prose has commas, but hardly those.
func spansRows(cell string, width int) bool {
	tabs := strings.Count(cell, "\t")
	return tabs > 0 && tabs == (width-1)*strings.Count(cell, "\n")
}

// records parses text that cut has checked, so that lazy quotes allow only those inside plain cells, as in 5" nail.
func (f delimited) records(text string) *csv.Reader {
	r := csv.NewReader(strings.NewReader(text))
	r.Comma, r.FieldsPerRecord = rune(f.separator), -1
	r.LazyQuotes, r.ReuseRecord, r.TrimLeadingSpace = true, true, f.separator == blanks
	return r
}

// cut finds the last line end outside quotes, and refuses a quoted cell that
// does not end properly, which would swallow the rows after it.
func (f delimited) cut(text []byte, line int, atEnd bool) (int, error) {
	if !atEnd {
		text = text[:bytes.LastIndexByte(text, '\n')+1]
	}
	end := 0
	for from := 0; ; {
		open := bytes.IndexByte(text[from:], '"')
		if open < 0 {
			return len(text), nil
		}
		open += from
		if k := bytes.LastIndexByte(text[from:open], '\n'); k >= 0 {
			end = from + k + 1
		}
		if !f.reachesEdge(text, open, -1) {
			from = open + 1
			continue
		}
		closing := closingQuote(text, open)
		if closing < 0 && !atEnd {
			return end, nil
		}
		if closing < 0 || !f.reachesEdge(text, closing, +1) {
			line += bytes.Count(text[:open], []byte{'\n'})
			return 0, data.Invalid(`%s, line %d: a cell starts with a quote but does not end with one; put the whole cell in quotes, and write each quote inside as ""`, f.source, line)
		}
		from = closing + 1
	}
}

// closingQuote returns the place of the first quote after open that is not doubled, or −1.
func closingQuote(text []byte, open int) int {
	for i := open + 1; ; i += 2 {
		k := bytes.IndexByte(text[i:], '"')
		if k < 0 {
			return -1
		}
		if i += k; i+1 == len(text) || text[i+1] != '"' {
			return i
		}
	}
}

// reachesEdge reports whether only spaces lie between a quote and the edge of
// its cell in the direction of step. If so it moves the quote there, where CSV wants it.
func (f delimited) reachesEdge(text []byte, quote, step int) bool {
	i := quote + step
	for i >= 0 && i < len(text) && text[i] == ' ' && f.separator != blanks {
		i += step
	}
	if i >= 0 && i < len(text) && text[i] != f.separator && text[i] != '\n' {
		if lineEnd := step > 0 && text[i] == '\r' && (i+1 == len(text) || text[i+1] == '\n'); !lineEnd {
			return false
		}
	}
	text[quote], text[i-step] = text[i-step], text[quote]
	return true
}
