package kernel

import (
	"cmp"
	"math"
	"unicode/utf8"

	"github.com/kernfit/kernfit/data"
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
func (k Subsequence) Eval(x, y data.Row) float64 {
	value, _ := k.count(x.Text, y.Text)
	return value
}

// AddGradient implements [Differentiable].
func (k Subsequence) AddGradient(gradient []float64, x, y data.Row, weight float64) {
	_, slope := k.count(x.Text, y.Text)
	gradient[0] += weight * slope
}

// count returns the kernel and its derivative by the decay.
func (k Subsequence) count(first, second string) (value, slope float64) {
	type dual struct{ value, slope float64 }
	fade := func(a, plus dual) dual {
		return dual{k.Decay*a.value + plus.value, k.Decay*a.slope + a.value + plus.slope}
	}
	// open[l·width + j] sums the matches of l characters before position j and
	// the current character of the first text, faded for each one skipped since.
	t := []rune(second)
	width := len(t) + 1
	open := make([]dual, (k.K+1)*width)
	for j := range width {
		open[j].value = 1
	}
	for _, c := range first {
		for l := k.K; l > 0; l-- {
			var run dual
			for j, shorter := range open[(l-1)*width:][:len(t)] {
				if t[j] != c {
					shorter = dual{}
				}
				if l == k.K {
					value, slope = value+shorter.value, slope+shorter.slope
				} else {
					run = fade(run, shorter)
					open[l*width+j+1] = fade(open[l*width+j+1], run)
				}
			}
		}
	}
	own := math.Pow(k.Decay, float64(2*k.K)) // for the matched characters themselves
	return own * value, own * (slope + float64(2*k.K)*value/k.Decay)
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
