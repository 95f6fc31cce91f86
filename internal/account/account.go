// Package account puts models, their scores and checks of kernels into words and
// tables, once for the terminal, for JSON and for the pages of package report.
package account

import (
	"fmt"
	"strings"

	"github.com/rivo/uniseg"

	"github.com/kernfit/kernfit/internal/words"
)

// An Account is a result, built once for both readers: the keys of a
// JSON object for scripts, and blocks of text for people.
type Account struct {
	Keys map[string]any
	// Blocks starts with the list of titled lines.
	Blocks []*Block
}

// A Block is a grid of cells, between a heading and a note where it has them.
type Block struct {
	Heading, Note string
	// Align has 'l' or 'r' for each column; its last letter serves all further ones.
	Align string
	Rows  [][]string
}

// New returns an empty account.
func New() *Account {
	return &Account{Keys: map[string]any{}, Blocks: []*Block{{Align: "l"}}}
}

// Set adds a JSON key. JSON has only null for a number that is not finite.
func (r *Account) Set(key string, value any) {
	if x, ok := value.(float64); ok && !words.Finite(x) {
		value = nil
	}
	r.Keys[key] = value
}

// Line adds a titled line to the list at the top of the text.
func (r *Account) Line(title, format string, args ...any) {
	r.Blocks[0].Add(title, fmt.Sprintf(format, args...))
}

// Fact adds a value both as a key and as a line.
func (r *Account) Fact(key, title string, value any) {
	r.Set(key, value)
	r.Line(title, "%v", value)
}

// Block starts a new block below the others.
func (r *Account) Block(heading, align string) *Block {
	b := &Block{Heading: heading, Align: align}
	r.Blocks = append(r.Blocks, b)
	return b
}

// Paragraph adds a sentence below the blocks so far.
func (r *Account) Paragraph(format string, args ...any) {
	r.Block(fmt.Sprintf(format, args...), "")
}

// Right reports whether column j is aligned to the right.
func (b *Block) Right(j int) bool { return b.Align[min(j, len(b.Align)-1)] == 'r' }

// Add adds a row.
func (b *Block) Add(cells ...string) {
	row := make([]string, len(cells))
	for j, cell := range cells {
		row[j] = words.Printable(cell)
	}
	b.Rows = append(b.Rows, row)
}

func (b *Block) String() string {
	var widths []int
	for _, row := range b.Rows {
		for j, cell := range row {
			if j == len(widths) {
				widths = append(widths, 0)
			}
			widths[j] = max(widths[j], uniseg.StringWidth(cell))
		}
	}
	var text strings.Builder
	indent := ""
	if b.Heading != "" {
		text.WriteString(words.Printable(b.Heading) + "\n")
		indent = "  "
	}
	for _, row := range b.Rows {
		cells := make([]string, len(row))
		for j, cell := range row {
			padding := strings.Repeat(" ", widths[j]-uniseg.StringWidth(cell))
			if cells[j] = cell + padding; b.Right(j) {
				cells[j] = padding + cell
			}
		}
		text.WriteString(strings.TrimRight(indent+strings.Join(cells, "  "), " ") + "\n")
	}
	if b.Note != "" {
		text.WriteString(indent + words.Printable(b.Note) + "\n")
	}
	return text.String()
}

// String returns the blocks as text for a terminal.
func (r *Account) String() string {
	var texts []string
	for _, b := range r.Blocks {
		if text := b.String(); text != "" {
			texts = append(texts, text)
		}
	}
	return strings.Join(texts, "\n")
}

// Headed reports whether the first row names the columns. A single row, or a grid of words only, has no such row.
func (b *Block) Headed() bool { return len(b.Rows) > 1 && strings.Contains(b.Align, "r") }
