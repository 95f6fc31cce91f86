package data

import (
	"math"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// FoldName returns what is left of a column's name without letter case, spaces and the marks that
// stand in for them. It keeps a mark before a digit, so that x1_1 is not x11, nor lag-1 lag1.
func FoldName(name string) string {
	var key []rune
	letters := []rune(norm.NFKC.String(name))
	for i, c := range letters {
		if !unicode.IsSpace(c) && !strings.ContainsRune("_-.", c) {
			key = append(key, unicode.ToLower(c))
		} else if i+1 < len(letters) && unicode.IsDigit(letters[i+1]) {
			if c == '-' {
				key = append(key, c)
			} else if i > 0 && unicode.IsDigit(letters[i-1]) {
				key = append(key, '_')
			}
		}
	}
	return string(key)
}

// respell returns s with the schema's spelling of its columns' names. A numeric column is
// also given as text where the schema wants that, since nil and 3 do not show themselves to be categories.
func (schema Schema) respell(s *Set) *Set {
	wanted, given := schema.Names(), s.Schema().Names()
	folded := map[string][]int{}
	for k, name := range given {
		folded[FoldName(name)] = append(folded[FoldName(name)], k)
	}
	for _, name := range wanted {
		if like := folded[FoldName(name)]; len(like) == 1 && given[like[0]] != name && !slices.Contains(wanted, given[like[0]]) {
			given[like[0]] = name
		}
	}
	out := s.WithX(s.X, slices.Clone(s.Columns))
	out.Text = slices.Clone(s.Text)
	for k := range out.Text {
		out.Text[k].Name = given[len(s.Columns)+k]
	}
	for j := range out.Columns {
		if out.Columns[j].Name = given[j]; slices.Contains(schema.Text, given[j]) {
			out.Text = append(out.Text, TextColumn{given[j], s.X.labels(j)})
		}
	}
	return out
}

func (m *Matrix) labels(j int) []string {
	cells := make([]string, m.rows)
	for i := range cells {
		if x := m.Row(i).At(j); !math.IsNaN(x) {
			cells[i] = NumberLabel(x)
		}
	}
	return cells
}
