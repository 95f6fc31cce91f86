package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/rivo/uniseg"
)

// A report is a command's result, built once for both readers: the keys of a
// JSON object for scripts, and blocks of text for people.
type report struct {
	keys   map[string]any
	blocks []*block
}

// A block is a grid of cells, between a heading and a note where it has them.
type block struct {
	heading, note string
	// align has 'l' or 'r' for each column; its last letter serves all further ones.
	align string
	rows  [][]string
}

func newReport() *report {
	return &report{keys: map[string]any{}, blocks: []*block{{align: "l"}}}
}

// set adds a JSON key. JSON has only null for a number that is not finite.
func (r *report) set(key string, value any) {
	if x, ok := value.(float64); ok && !finite(x) {
		value = nil
	}
	r.keys[key] = value
}

// line adds a titled line to the list at the top of the text.
func (r *report) line(title, format string, args ...any) {
	r.blocks[0].add(title, fmt.Sprintf(format, args...))
}

// fact adds a value both as a key and as a line.
func (r *report) fact(key, title string, value any) {
	r.set(key, value)
	r.line(title, "%v", value)
}

// block starts a new block below the others.
func (r *report) block(heading, align string) *block {
	b := &block{heading: heading, align: align}
	r.blocks = append(r.blocks, b)
	return b
}

// paragraph adds a sentence below the blocks so far.
func (r *report) paragraph(format string, args ...any) {
	r.block(fmt.Sprintf(format, args...), "")
}

func (b *block) add(cells ...string) {
	row := make([]string, len(cells))
	for j, cell := range cells {
		row[j] = printable(cell)
	}
	b.rows = append(b.rows, row)
}

func (b *block) String() string {
	var widths []int
	for _, row := range b.rows {
		for j, cell := range row {
			if j == len(widths) {
				widths = append(widths, 0)
			}
			widths[j] = max(widths[j], uniseg.StringWidth(cell))
		}
	}
	var text strings.Builder
	indent := ""
	if b.heading != "" {
		text.WriteString(printable(b.heading) + "\n")
		indent = "  "
	}
	for _, row := range b.rows {
		cells := make([]string, len(row))
		for j, cell := range row {
			padding := strings.Repeat(" ", widths[j]-uniseg.StringWidth(cell))
			if cells[j] = cell + padding; b.align[min(j, len(b.align)-1)] == 'r' {
				cells[j] = padding + cell
			}
		}
		text.WriteString(strings.TrimRight(indent+strings.Join(cells, "  "), " ") + "\n")
	}
	if b.note != "" {
		text.WriteString(indent + printable(b.note) + "\n")
	}
	return text.String()
}

// print writes the report to standard output.
func (a *app) print(r *report) error {
	a.console.close()
	if a.json {
		text, err := a.marshal(r)
		if err == nil {
			_, err = a.stdout.Write(text)
		}
		return err
	}
	var texts []string
	for _, b := range r.blocks {
		if text := b.String(); text != "" {
			texts = append(texts, text)
		}
	}
	_, err := io.WriteString(a.stdout, strings.Join(texts, "\n"))
	return err
}

// marshal returns the report's keys, and the notices so far, as a JSON object.
func (a *app) marshal(r *report) ([]byte, error) {
	r.set("notices", a.console.notices)
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(r.keys)
	return text.Bytes(), err
}
