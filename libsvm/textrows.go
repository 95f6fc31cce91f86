package libsvm

import (
	"errors"
	"fmt"
	"math"
	"sort"
	"strings"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/decimal"
	"github.com/kernfit/kernfit/internal/lines"
	"github.com/kernfit/kernfit/internal/simd"
)

// textRows holds the rows of one block of text, with their indices as written, ascending.
type textRows struct {
	labels   []float64
	lines    []int
	ends     []int // of each row, in index and values
	index    []int32
	values   []float64
	highest  int32
	usesZero bool
}

func (p *textRows) bytes() int { return 3*8*cap(p.labels) + (4+8)*cap(p.values) }

// release frees the rows, which have been copied into a matrix of so many values.
func (p *textRows) release(stored int) {
	simd.Release(p.index, stored)
	simd.Release(p.values, stored)
}

func parseBlock(block lines.Block, source string) (*textRows, error) {
	text, number := block.Text, block.Line
	if number == 1 {
		text = strings.TrimPrefix(text, "\ufeff")
	}
	rows, pairs := strings.Count(text, "\n")+1, strings.Count(text, ":")
	p := &textRows{
		labels: make([]float64, 0, rows), lines: make([]int, 0, rows), ends: make([]int, 0, rows),
		index: simd.Mapped(make([]int32, 0, pairs)), values: simd.Mapped(make([]float64, 0, pairs)),
	}
	for line := range strings.Lines(text) {
		line, _, _ = strings.Cut(line, "#")
		if line = strings.TrimSpace(line); line != "" {
			if err := p.addRow(line); err != nil {
				return nil, data.Invalid("%s, line %d: %w", source, number, err)
			}
			p.lines = append(p.lines, number)
		}
		number++
	}
	return p, nil
}

func (p *textRows) addRow(line string) error {
	label, n := decimal.Prefix(line, '.')
	if n == 0 || !endsField(line, n) {
		field := firstField(line)
		if !strings.Contains(field, ":") {
			return fmt.Errorf("the label %.40q is not a finite number", field)
		}
		label, n = math.NaN(), 0
	}
	start := len(p.index)
	ascending, err := p.addPairs(line[n:])
	if err != nil {
		return err
	}
	row := pairsByIndex{p.index[start:], p.values[start:]}
	if !ascending {
		if err := row.sort(); err != nil {
			return err
		}
	}
	if row.Len() > 0 {
		p.highest, p.usesZero = max(p.highest, row.index[row.Len()-1]), p.usesZero || row.index[0] == 0
	}
	p.labels, p.ends = append(p.labels, label), append(p.ends, len(p.index))
	return nil
}

func (p *textRows) addPairs(s string) (ascending bool, err error) {
	index, values := p.index, p.values
	previous, ascending := -1, true
	for i := 0; i < len(s); {
		if isBlank(s[i]) {
			i++
			continue
		}
		start, j := i, 0
		for ; i < len(s) && s[i]-'0' < 10 && j <= MaxIndex; i++ {
			j = 10*j + int(s[i]-'0')
		}
		if i > start && i < len(s) && s[i] == ':' && j <= MaxIndex {
			x, n := decimal.Prefix(s[i+1:], '.')
			if i += 1 + n; n > 0 && endsField(s, i) {
				index, values = append(index, int32(j)), append(values, x)
				previous, ascending = j, ascending && j > previous
				i++
				continue
			}
		}
		field := firstField(s[start:])
		if !strings.HasPrefix(field, "qid:") {
			return false, explainPair(field)
		}
		i = start + len(field)
	}
	p.index, p.values = index, values
	return ascending, nil
}

// explainPair says why a field is not a valid pair.
func explainPair(field string) error {
	index, value, found := strings.Cut(field, ":")
	switch k, _ := decimal.Parse(index, '.'); {
	case strings.Contains(field, "\r"):
		return errors.New("lines end in a bare carriage return; save the file with Unix or Windows line ends")
	case !found:
		return fmt.Errorf("%.40q is not an index:value pair", field)
	case index == "" || strings.Trim(index, "0123456789") != "":
		return fmt.Errorf("the index in %.40q is not a whole number from 0 up", field)
	case k > MaxIndex:
		return fmt.Errorf("index %.40s is above the limit of %d", index, MaxIndex)
	}
	return fmt.Errorf("the value %.40q of index %.40s is not a finite number", value, index)
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' }

func endsField(s string, i int) bool { return i == len(s) || isBlank(s[i]) }

func firstField(s string) string {
	if end := strings.IndexAny(s, " \t"); end >= 0 {
		return s[:end]
	}
	return s
}

type pairsByIndex struct {
	index  []int32
	values []float64
}

func (r pairsByIndex) sort() error {
	sort.Sort(r)
	for k := 1; k < len(r.index); k++ {
		if r.index[k] == r.index[k-1] {
			return fmt.Errorf("index %d is repeated", r.index[k])
		}
	}
	return nil
}

func (r pairsByIndex) Len() int           { return len(r.index) }
func (r pairsByIndex) Less(a, b int) bool { return r.index[a] < r.index[b] }
func (r pairsByIndex) Swap(a, b int) {
	r.index[a], r.index[b] = r.index[b], r.index[a]
	r.values[a], r.values[b] = r.values[b], r.values[a]
}
