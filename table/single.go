package table

import (
	"math"
	"slices"
	"strings"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/rawjson"
)

// A Single reads messages of one plainly written row, in a few microseconds,
// for one goroutine. Its methods report whether they could. Where they do, the
// row is as [Message] reads it; all else, errors included, is left to that.
type Single struct {
	// Numbers and Text hold the latest row, in the order of the schema.
	Numbers []float64
	Text    []string

	spelling spelling
	inputs   []*field // the numeric ones first
	position map[string]int
	set      []bool
	filled   int
	// named says that a file with all the inputs' names is read by those, and plain that nothing overrides its layout.
	named, plain bool
}

// NewSingle returns a reader of rows for a model.
func NewSingle(schema *data.Schema, d Dialect) *Single {
	s := &Single{
		Numbers: make([]float64, schema.Width), Text: make([]string, len(schema.Text)),
		spelling: newSpelling(d, schema), inputs: schemaInputs(schema), position: map[string]int{},
		named: schema.Columns != nil || schema.Width == 0, plain: d.Header+d.Separator+d.Decimal+d.Encoding == "",
	}
	for k, f := range s.inputs {
		s.position[f.name] = k
	}
	s.set = make([]bool, len(s.inputs))
	return s
}

// Read takes a JSON object, or a header and a row of CSV without quotes.
// A model whose columns have no names takes a JSON list of numbers.
func (s *Single) Read(text string) bool {
	s.Reset()
	switch {
	case !s.plain || text == "":
		return false
	case text[0] == '{':
		return s.named && s.readObject(text)
	case text[0] == '[':
		return !s.named && s.readList(text)
	}
	return s.named && s.readCSV(text)
}

// Reset starts a row that is given cell by cell.
func (s *Single) Reset() {
	clear(s.set)
	s.filled = 0
}

// Full reports whether every input has been given.
func (s *Single) Full() bool { return s.filled == len(s.inputs) }

// Position returns the position among the inputs of the one with this very name, or −1. The numeric ones come first.
func (s *Single) Position(name string) int {
	if s.filled < len(s.inputs) && s.inputs[s.filled].name == name { // most senders keep the order
		return s.filled
	}
	if k, known := s.position[name]; known {
		return k
	}
	return -1
}

// SetJSON gives input k, which must be in range, the JSON of a number, string, truth value or null.
func (s *Single) SetJSON(k int, value string) bool {
	switch {
	case value == "null":
		return s.setCell(k, "")
	case strings.HasPrefix(value, `"`):
		return s.setCell(k, rawjson.String(value))
	}
	return !rawjson.IsNested(value) && s.setCell(k, value)
}

// setCell leaves out numbers whose meaning depends on the decimal mark of the other cells.
func (s *Single) setCell(k int, cell string) bool {
	if s.set[k] || !s.plain {
		return false
	}
	var err error
	s.set[k], s.filled = true, s.filled+1
	switch f := s.inputs[k]; {
	case f.kind == textKind:
		s.Text[k-len(s.Numbers)] = cell
		err = s.spelling.tidy(&s.Text[k-len(s.Numbers)])
	case f.kind != numberKind:
		s.Numbers[k], err = s.spelling.reader(f.kind)(cell)
	case cell == "":
		s.Numbers[k] = math.NaN()
	default:
		var plain bool
		s.Numbers[k], plain = s.spelling.quickNumber(cell)
		return plain
	}
	return err == nil
}

// ignorable reports whether the JSON of a cell that is no input leaves the reading of the others as it is.
func ignorable(value string) bool {
	return !rawjson.IsNested(value) && (!strings.Contains(value, ",") || !isNumber(strings.TrimSpace(rawjson.String(value))))
}

func (s *Single) readObject(text string) bool {
	if !rawjson.Valid(text) {
		return false
	}
	for name, value := range rawjson.Members(text) {
		if k := s.Position(name); k >= 0 && !s.SetJSON(k, value) || k < 0 && !ignorable(value) {
			return false
		}
	}
	return s.Full()
}

func (s *Single) readList(text string) bool {
	if len(s.Text) > 0 || !rawjson.Valid(text) {
		return false
	}
	for _, value := range rawjson.Members(text) {
		if s.Full() || !s.SetJSON(s.filled, value) {
			return false
		}
	}
	return s.Full()
}

func (s *Single) readCSV(text string) bool {
	header, row, _ := strings.Cut(strings.TrimRight(text, "\r\n"), "\n")
	header = strings.TrimSuffix(header, "\r")
	if strings.ContainsAny(row, "\"\r\n\t;|\x00") || strings.Trim(row, ", ") == "" || strings.Count(header, ",") != strings.Count(row, ",") || len(s.inputs) < 2 {
		return false
	}
	for name := range strings.SplitSeq(header, ",") {
		var cell string
		cell, row, _ = strings.Cut(row, ",")
		if k := s.Position(name); k >= 0 && !s.setCell(k, cell) || k < 0 && slices.ContainsFunc([]byte(name), isNotPlain) {
			return false
		}
	}
	return s.Full()
}

func isNotPlain(c byte) bool { return !isLetter(c) && c != '_' }
