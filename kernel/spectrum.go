package kernel

import (
	"maps"
	"math"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/internal/simd"
)

// Spectrum counts the pairs of equal substrings of K characters in two texts
// (Leslie, Eskin and Noble, 2002). It is the linear kernel on their counts, and as fast.
// K defaults to the longest at which two random texts still share a few: 5 for short DNA.
type Spectrum struct {
	K int `json:"k,omitempty"`
	// Substrings lists those of the training rows, in order. Resolve computes it.
	Substrings []string `json:"substrings,omitempty" spec:"-"`
}

// maxSpectrum is far past the length at which texts share anything by chance.
const maxSpectrum = 256

// Eval returns k(x, y).
func (k Spectrum) Eval(x, y data.Row) (pairs float64) {
	counts := make(map[string]float64, len(x.Text))
	for s := range substrings(x.Text, k.K) {
		counts[s]++
	}
	for s := range substrings(y.Text, k.K) {
		pairs += counts[s]
	}
	return pairs
}

// ReadsText has a pipeline leave text as it is.
func (Spectrum) ReadsText() []string { return nil }

// Embed implements [Embedding]. Substrings that training did not see get
// further columns, since they count between a new row and itself.
func (k Spectrum) Embed(d *data.Set) (*data.Set, error) {
	cells, err := textOf(d, "spectrum")
	if err != nil {
		return nil, err
	}
	columns, unseen := make([][]int32, len(cells)), make([][]string, len(cells))
	find := k.finder(len(cells))
	par.Ranges(len(cells), 64, func(from, to int) {
		for i := from; i < to; i++ {
			columns[i] = make([]int32, 0, len(cells[i]))
			for s := range substrings(cells[i], k.K) {
				if j, known := find(s); known {
					columns[i] = append(columns[i], int32(j))
				} else {
					unseen[i] = append(unseen[i], s)
				}
			}
			slices.Sort(columns[i])
		}
	})
	further := slices.Compact(slices.Sorted(slices.Values(slices.Concat(unseen...))))
	for i, list := range unseen {
		for _, s := range slices.Sorted(slices.Values(list)) {
			j, _ := slices.BinarySearch(further, s)
			columns[i] = append(columns[i], int32(len(k.Substrings)+j))
		}
	}
	x, err := countColumns(columns, len(k.Substrings)+len(further))
	counts := d.WithX(x, nil)
	counts.Text = nil
	return counts, err
}

// finder returns the search for a substring's column. A map repays its making only over many rows.
func (k Spectrum) finder(rows int) func(string) (int, bool) {
	if 20*rows < len(k.Substrings) {
		return func(s string) (int, bool) { return slices.BinarySearch(k.Substrings, s) }
	}
	columns := make(map[string]int, len(k.Substrings))
	for j, s := range k.Substrings {
		columns[s] = j
	}
	return func(s string) (int, bool) {
		j, known := columns[s]
		return j, known
	}
}

// countColumns returns how often each row lists each column. The lists are in order.
func countColumns(rows [][]int32, width int) (*data.Matrix, error) {
	most := 0
	for _, columns := range rows {
		most += min(len(columns), width)
	}
	starts, index, counts := make([]int, 1, len(rows)+1), simd.Make[int32](most)[:0], simd.Make[float64](most)[:0]
	for _, columns := range rows {
		for at, j := range columns {
			if at == 0 || j != columns[at-1] {
				index, counts = append(index, j), append(counts, 0)
			}
			counts[len(counts)-1]++
		}
		starts = append(starts, len(counts))
	}
	return data.NewSparse(width, starts, index, counts)
}

// Inner implements [Embedding].
func (Spectrum) Inner() Kernel { return Linear{} }

// WithInner implements [Embedding].
func (k Spectrum) WithInner(Kernel) Kernel { return k }

// Resolve implements [Resolver].
func (k Spectrum) Resolve(d *data.Set) (Kernel, error) {
	cells, err := textOf(d, "spectrum")
	if err != nil {
		return nil, err
	}
	if k.K == 0 {
		k.K = defaultSpectrum(cells)
	}
	if k.K < 0 || k.K > maxSpectrum {
		return nil, data.Invalid("spectrum: k is %d; it must be from 1 to %d", k.K, maxSpectrum)
	}
	seen := map[string]bool{}
	for _, cell := range cells {
		for s := range substrings(cell, k.K) {
			seen[s] = true
		}
	}
	if len(seen) == 0 {
		return nil, data.Invalid("spectrum: no text in column %s has %d characters; lower k", d.Text[0].Name, k.K)
	}
	k.Substrings = slices.Sorted(maps.Keys(seen))
	return k, nil
}

func defaultSpectrum(cells []string) int {
	counts, total := map[rune]int{}, 0.0
	for _, cell := range cells {
		for _, r := range cell {
			counts[r]++
			total++
		}
	}
	squares := 0
	for _, count := range counts {
		squares += count * count
	}
	// Two characters match with this chance, and two texts have length² places where substrings may.
	chance, length := min(0.5, float64(squares+1)/(total*total+1)), max(1, total/float64(len(cells)))
	return int(max(1, min(math.Log(length*length/2)/-math.Log(chance), length/2)))
}

// Range gives a search the values of k to try.
func (k Spectrum) Range(string) (values []float64) {
	for length := max(1, k.K-3); length <= k.K+3; length++ {
		values = append(values, float64(length))
	}
	return values
}
