package kernel

import (
	"cmp"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/simd"
)

// Subsequence counts the pairs of equal subsequences of K characters in two
// texts, each weighted by Decay to the power of the two stretches that they
// span (Lodhi and others, 2002). Gaps are thus allowed, at a price. An entry takes
// K steps for each pair of characters. K defaults to 5, and Decay to 0.5.
type Subsequence struct {
	K     int     `json:"k,omitempty"`
	Decay float64 `json:"decay,omitempty"`
}

// Limits that keep an entry below a second.
const (
	maxSubsequence = 32
	maxCharacters  = 2000
)

// Eval returns k(x, y).
func (k Subsequence) Eval(x, y data.Row) (matches float64) {
	// open[l·width + j] sums the matches of l characters before position j of y and
	// the current character of x, faded for each one skipped since.
	letters := []rune(y.Text)
	width := len(letters) + 1
	open, same := slices.Repeat([]float64{1}, width), make([]float64, len(letters))
	open = append(open, make([]float64, max(0, k.K-1)*width)...)
	for _, c := range x.Text {
		for j, letter := range letters {
			if same[j] = 0; letter == c {
				same[j] = 1
			}
		}
		matches += simd.Dot(same, open[len(open)-width:])
		for l := k.K - 1; l > 0; l-- {
			run, shorter, longer := 0.0, open[(l-1)*width:][:len(same)], open[l*width+1:][:len(same)]
			for j, isSame := range same {
				run = k.Decay*run + isSame*shorter[j]
				longer[j] = k.Decay*longer[j] + run
			}
		}
	}
	return matches * math.Pow(k.Decay, float64(2*k.K)) // for the matched characters themselves
}

// ReadsText has a pipeline leave text as it is.
func (Subsequence) ReadsText() []string { return nil }

// Resolve implements [Resolver].
func (k Subsequence) Resolve(d *data.Set) (Kernel, error) {
	k.K, k.Decay = cmp.Or(k.K, 5), cmp.Or(k.Decay, 0.5)
	return k, k.CheckRows(d)
}

// CheckRows implements [Restricted].
func (k Subsequence) CheckRows(d *data.Set) error {
	if k.K < 1 || k.K > maxSubsequence || !(k.Decay > 0 && k.Decay <= 1) {
		return data.Invalid("subsequence: k is %d and decay is %v; k must be from 1 to %d, and decay above 0 and at most 1", k.K, k.Decay, maxSubsequence)
	}
	cells, err := textOf(d, "subsequence")
	for i, cell := range cells {
		if n := utf8.RuneCountInString(cell); n > maxCharacters {
			return data.Invalid("%s: the text has %d characters, and subsequence takes at most %d; spectrum takes any", d.Place(i), n, maxCharacters)
		}
	}
	return err
}

// Parameters implements [Tunable].
func (k Subsequence) Parameters() []Parameter {
	decay := positive("decay", k.Decay, 50)
	decay.High = 1
	return []Parameter{decay}
}

// WithParameters implements [Tunable].
func (k Subsequence) WithParameters(values []float64) Kernel { return Subsequence{k.K, values[0]} }

// Range gives a search the values to try.
func (Subsequence) Range(field string) []float64 {
	if field == "k" {
		return []float64{2, 3, 4, 5, 6, 7, 8}
	}
	return []float64{0.9, 0.8, 0.65, 0.5, 0.35, 0.2, 0.1}
}
