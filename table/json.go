package table

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/lines"
	"github.com/kernfit/kernfit/internal/rawjson"
)

func startsAsJSON(head string) bool {
	head = strings.TrimSpace(head)
	if len(head) < 2 {
		return false
	}
	first, _, _ := strings.Cut(head, "\n")
	second := strings.TrimSpace(head[1:])[:1]
	return head[0] == '{' && (second == `"` || second == "}") || head[0] == '[' && (second == "{" || second == "[" || rawjson.Valid(first))
}

// A jsonFile holds an object or an array for each row. The keys of the first batch are its columns.
type jsonFile struct {
	in *input
	// read returns values, one to a line.
	read       func() (batch []lines.Block, last bool, err error)
	numbered   bool
	positional bool // the rows are arrays
	*jsonColumns
}

func newJSONFile(in *input, o Options) *jsonFile {
	return &jsonFile{in: in, jsonColumns: newJSONColumns(o.Schema)}
}

func openJSON(_ context.Context, in *input, o Options) (*sheet, error) {
	f, head := newJSONFile(in, o), strings.TrimSpace(in.head())
	first, _, _ := strings.Cut(head, "\n")
	switch inner := strings.TrimSpace(strings.TrimPrefix(head, "[")); {
	case strings.HasPrefix(head, "[") && strings.IndexAny(inner, "{[]") == 0:
		f.readValues(true)
	case strings.TrimSpace(first) == "{":
		f.readValues(false)
	default:
		f.readLines(lines.NewReader(in, in.name))
	}
	return f.sheet()
}

func (f *jsonFile) readLines(text *lines.Reader) {
	f.read = func() ([]lines.Block, bool, error) {
		batch, err := text.Next()
		return batch, text.Done(), err
	}
}

func (f *jsonFile) sheet() (*sheet, error) {
	batch, last, err := f.read()
	if err == nil {
		err = f.findColumns(batch)
	}
	if err != nil {
		return nil, err
	}
	s := &sheet{names: append([]string{}, f.names...), numbered: f.numbered}
	if len(f.names) > 0 && f.names[0] == "0" && strings.HasPrefix(strings.TrimSpace(batch[0].Text), "[") {
		s.names, s.headerless, s.fullRows, f.positional = nil, true, true, true
		if f.rows == 1 && last && len(f.names) > 1 && f.schema != nil && f.schema.Inputs() == 1 {
			return nil, data.Invalid("%s is one list of %d values, which for a model of one input may be one row or several; put each row in brackets of its own", f.in.name, len(f.names))
		}
	}
	if f.rows == 1 && last && f.schema == nil && slices.ContainsFunc(f.names, func(name string) bool { return strings.Contains(name+".", ".9.") }) {
		return nil, data.Invalid(`%s is one JSON object with long lists in it; write an object for each row, as pandas does with orient="records"`, f.in.name)
	}
	s.ofLines = func(b lines.Block) (block, error) { return f.block(b), nil }
	s.next = func() (blocks []block, _ bool, err error) {
		if batch == nil && !last {
			batch, last, err = f.read()
		}
		for _, b := range batch {
			blocks = append(blocks, f.block(b))
		}
		batch = nil
		return blocks, last, err
	}
	return s, nil
}

// readValues reads the elements of one array, or values that span lines, and puts each on a line.
func (f *jsonFile) readValues(inArray bool) {
	source := &tokenReader{Reader: &nanQuoter{Reader: f.in}}
	decoder, done := json.NewDecoder(source), 0
	if f.numbered = true; inArray {
		_, _ = decoder.Token() // the bracket that the head showed
	}
	f.read = func() (batch []lines.Block, last bool, err error) {
		for len(batch) < lines.PerBatch && decoder.More() {
			var text strings.Builder
			first := done + 1
			for ; text.Len() < lines.BlockSize && decoder.More(); done++ {
				var value json.RawMessage
				source.length = 0
				if err := decoder.Decode(&value); err != nil {
					return nil, false, f.invalid(done+1, err)
				}
				text.WriteString(strings.ReplaceAll(string(value), "\n", " ") + "\n")
			}
			batch = append(batch, lines.Block{Text: text.String(), Line: first})
		}
		if decoder.More() {
			return batch, false, nil
		}
		if inArray {
			if _, err := decoder.Token(); err != nil {
				return nil, false, f.invalid(done+1, fmt.Errorf("the array is not closed: %w", err))
			}
		}
		if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
			return nil, false, f.invalid(done+1, errors.New("there is more text after the end of the JSON"))
		}
		return batch, true, nil
	}
}

// A nanQuoter turns the bare NaN that Python writes into "?", which is valid JSON, a missing cell, and just as long.
type nanQuoter struct {
	io.Reader
	inString bool
	previous byte
}

func (r *nanQuoter) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	for i, c := range p[:n] {
		switch {
		case r.previous == '\\':
			c = 0 // it escapes nothing further
		case c == '"':
			r.inString = !r.inString
		case !r.inString && c == 'N':
			p[i] = '"'
		case !r.inString && c == 'a' && r.previous == 'N':
			p[i] = '?'
		}
		r.previous = c
	}
	return n, err
}

func (f *jsonFile) invalid(line int, cause error) error {
	return data.Invalid("%s: %w", place(f.in.name, line, f.numbered), cause)
}

// eachValue visits the value of each line that is not blank.
func (f *jsonFile) eachValue(b lines.Block, visit func(line int, value gjson.Result) error) error {
	line := b.Line
	for text := range strings.Lines(b.Text) {
		if text = strings.TrimSpace(text); text != "" {
			text, err := validRow(text)
			if err != nil {
				return f.invalid(line, err)
			}
			if err := visit(line, gjson.Parse(text)); err != nil {
				return err
			}
		}
		line++
	}
	return nil
}

// validRow returns a line as [rawjson.Check] does, if it is an object or an array.
func validRow(text string) (string, error) {
	text, err := rawjson.Check(text)
	if err != nil {
		return "", fmt.Errorf("the line is not valid JSON: %w", err)
	}
	if text[0] != '{' && text[0] != '[' {
		return "", fmt.Errorf("%.40s is not a JSON object or array", text)
	}
	return text, nil
}

func (f *jsonFile) findColumns(batch []lines.Block) error {
	// Keys are columns, not data: rows that each have their own would make a table of quadratic size.
	const mostCellsPerValue, smallTable = 1000, 1 << 20
	for _, b := range batch {
		err := f.eachValue(b, func(_ int, value gjson.Result) error {
			if !f.learn(value) {
				return tooWide(f.in.name)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	if f.settle(); f.rows*len(f.names) > max(smallTable, mostCellsPerValue*f.values) {
		return data.Invalid("%s: its first %d rows have %d different keys; write data this sparse as LIBSVM text", f.in.name, f.rows, len(f.names))
	}
	return nil
}

func (f *jsonFile) block(b lines.Block) block {
	return block{strings.Count(b.Text, "\n") + 1, func(visit func(*row) error) error {
		full := blankRow(0, len(f.names))
		var r row
		return f.eachValue(b, func(line int, value gjson.Result) error {
			r = row{line, full.texts, full.numbers}
			cells, known := f.fill(&r, value)
			if !known {
				return f.invalid(line, errors.New("the row has a key that no early row has; add it to the first row, as null if need be"))
			}
			if f.positional && cells < len(r.texts) {
				r.texts, r.numbers = r.texts[:cells], r.numbers[:cells]
			}
			return visit(&r)
		})
	}}
}
