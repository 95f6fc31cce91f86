package prep

import (
	"context"
	"maps"
	"slices"
	"sort"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/job"
)

// unseenDistance is how far an unseen category puts a row from all training rows, whatever the kernel's width.
const unseenDistance = 1e6

// storedSparse reports whether a row is better kept sparse, given its numbers, its categories and their 0/1 columns.
// Where under a sixth of the cells are filled, an SVM then takes less time: 0.4 as much at a ninth.
func storedSparse(numbers, categories, indicators int) bool {
	const few, many, sparseCost = 32, 128, 6
	return indicators > many || indicators > few && numbers+indicators > sparseCost*(numbers+categories)
}

// Categories holds the categories of one column. Each becomes a 0/1 column
// named column=category. A missing cell, or an unseen category, is 0 in all.
type Categories struct {
	Column string `json:"column"`
	// Names are sorted, in lower case, with single spaces. Genotypes such as AA, Aa and aa keep their case.
	Names []string `json:"names"`
	// FlagUnseen adds a column that is 0 but for unseen categories, so that a novelty model finds them novel.
	FlagUnseen bool `json:"flag_unseen,omitempty"`
}

func newCategories(ctx context.Context, from source, column string, novelty bool) (Categories, error) {
	// The share of rows with a category of their own estimates that of new rows with
	// an unseen one (Good, 1953). Above the usual false-alarm rate, those are normal.
	const usualShare, leastSingles = 0.01, 5
	counts, err := from.cells(ctx, column)
	singles := 0
	for _, count := range counts {
		if count == 1 {
			singles++
		}
	}
	open := singles >= leastSingles && float64(singles) > usualShare*float64(from.rows())
	if open && novelty {
		job.Notice(ctx, "column %s has %d categories of one row each, so an unseen one will not by itself make a row novel", column, singles)
	}
	return Categories{column, slices.Sorted(maps.Keys(counts)), novelty && !open}, err
}

// normalize removes the differences of letter case, spacing and the width of letters.
func normalize(cell string) string { return string(appendNormal(make([]byte, 0, len(cell)), cell)) }

// appendNormal appends the normalized cell to an empty buffer.
func appendNormal(buffer []byte, cell string) []byte {
	for word := range strings.FieldsSeq(cell) {
		if len(buffer) > 0 {
			buffer = append(buffer, ' ')
		}
		for _, r := range word {
			if r >= '！' && r <= '～' { // the full-width forms of ASCII
				r -= '！' - '!'
			}
			buffer = utf8.AppendRune(buffer, unicode.ToLower(r))
		}
	}
	return buffer
}

// appendCategory is appendNormal without a final period, which makes no other category.
func appendCategory(buffer []byte, cell string) []byte {
	if buffer = appendNormal(buffer, cell); len(buffer) > 1 && buffer[len(buffer)-1] == '.' && buffer[len(buffer)-2] != '.' {
		return buffer[:len(buffer)-1]
	}
	return buffer
}

// distinctCells counts the cells that are not missing, by their normal spelling.
func distinctCells(cells []string) map[string]int {
	written := map[string]int{}
	for _, cell := range cells {
		written[cell]++
	}
	counts := make(map[string]int, len(written))
	for cell, count := range written {
		counts[string(appendCategory(nil, cell))] += count
	}
	if delete(counts, ""); len(counts) == 1 && areGenotypes(written) {
		clear(counts)
		for cell, count := range written {
			counts[strings.TrimSpace(cell)] += count
		}
		delete(counts, "")
	}
	return counts
}

// areGenotypes reports whether cells that differ only in letter case are meant to, as AA, Aa and aa are: their letters come in pairs.
func areGenotypes(written map[string]int) bool {
	for cell := range written {
		cell = strings.ToLower(strings.TrimSpace(cell))
		for len(cell) >= 2 && cell[0] == cell[1] {
			cell = cell[2:]
		}
		if cell != "" {
			return false
		}
	}
	return len(written) > 1
}

// encodeCategories replaces the given text columns of d by 0/1 columns, after the numeric ones.
func encodeCategories(ctx context.Context, d *data.Set, all []Categories) (*data.Set, error) {
	blocks, columns, text := []*data.Matrix{d.X}, columnsOf(d), d.Text
	for _, c := range all {
		cells, rest, err := takeText(text, c.Column)
		if err != nil {
			return nil, err
		}
		block, err := c.encode(ctx, cells)
		if err != nil {
			return nil, err
		}
		blocks, columns, text = append(blocks, block), append(columns, c.columns()...), rest
	}
	sparse := d.X.IsSparse() && d.X.Width() > 0 || storedSparse(d.X.Width(), len(all), len(columns)-d.X.Width())
	x, err := join(sparse, blocks...)
	d = withFeatures(d, x, columns)
	d.Text = text
	return d, err
}

// takeText returns the cells of the named column, and the other columns.
func takeText(text []data.TextColumn, name string) (cells []string, rest []data.TextColumn, err error) {
	k := slices.IndexFunc(text, func(c data.TextColumn) bool { return c.Name == name })
	if k < 0 {
		return nil, nil, data.Invalid("the data has no text column %s", name)
	}
	return text[k].Values, slices.Concat(text[:k], text[k+1:]), nil
}

func (c Categories) columns() []data.Column {
	columns := make([]data.Column, len(c.Names), len(c.Names)+1)
	for k, name := range c.Names {
		columns[k] = data.Column{Name: c.Column + "=" + name, Kind: data.Indicator}
	}
	if c.FlagUnseen {
		columns = append(columns, data.Column{Name: c.Column + " is unseen", Kind: data.Indicator})
	}
	return columns
}

func (c Categories) encode(ctx context.Context, cells []string) (*data.Matrix, error) {
	starts, index, values := make([]int, 1, len(cells)+1), make([]int32, 0, len(cells)), make([]float64, 0, len(cells))
	position, unseen := map[string]int{}, map[string]bool{} // position is −1 for a cell that has no column
	for _, cell := range cells {
		k, met := position[cell]
		if !met {
			k = c.position(cell, unseen)
			position[cell] = k
		}
		if k == len(c.Names) {
			index, values = append(index, int32(k)), append(values, unseenDistance)
		} else if k >= 0 {
			index, values = append(index, int32(k)), append(values, 1)
		}
		starts = append(starts, len(values))
	}
	effect := "count as none of the known ones"
	if c.FlagUnseen {
		effect = "are novel"
	}
	if len(unseen) > 0 {
		job.Notice(ctx, "column %s: categories that were not in the training rows %s: %s", c.Column, effect, list(slices.Sorted(maps.Keys(unseen))))
	}
	return data.NewSparse(c.width(), starts, index, values)
}

func (c Categories) width() int {
	if c.FlagUnseen {
		return len(c.Names) + 1
	}
	return len(c.Names)
}

// find returns the column of a cell, which is given as written and normalized.
func (c Categories) find(cell string, name []byte) (k int, known bool) {
	if k, known = slices.BinarySearch(c.Names, strings.TrimSpace(cell)); known {
		return k, true
	}
	k = sort.Search(len(c.Names), func(k int) bool { return c.Names[k] >= string(name) })
	return k, k < len(c.Names) && c.Names[k] == string(name)
}

// position returns the column of a cell, or −1, and records it if it is unseen.
func (c Categories) position(cell string, unseen map[string]bool) int {
	name := appendCategory(nil, cell)
	if k, known := c.find(cell, name); known {
		return k
	}
	if len(name) == 0 {
		return -1
	}
	unseen[strconv.Quote(string(name))] = true
	if c.FlagUnseen {
		return len(c.Names)
	}
	return -1
}
