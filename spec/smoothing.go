package spec

import (
	"slices"

	"github.com/kernfit/kernfit/internal/fields"
	"github.com/kernfit/kernfit/smooth"
)

// meant returns the position in params of the parameter that the value n of params[k] stands
// for. A bandwidth holds numbers, but bandwidth=scott is a natural way to write rule=scott. And
// since a width is searched as a multiple of its default, bandwidth=auto and bins=auto are adjust=auto.
func meant(params []fields.Field, k int, n *node) int {
	other := -1
	switch key := params[k].Key; {
	case n.is(autoWord) && (key == "bandwidth" || key == "bins"):
		other = indexOf(params, "adjust")
	case key == "bandwidth" && slices.ContainsFunc(names(smooth.Rules()), n.is):
		other = indexOf(params, "rule")
	}
	if other < 0 {
		return k
	}
	return other
}

// bare drops the brackets from one value that stands for all columns.
func bare(key string, n *node) *node {
	if n.form == vector && len(n.items) == 1 && slices.Contains([]string{"bandwidth", "bins", "lower", "upper"}, key) && !n.items[0].is(autoWord) {
		return n.items[0]
	}
	return n
}

func names[S ~string](values []S) []string {
	words := make([]string, len(values))
	for k, v := range values {
		words[k] = string(v)
	}
	return words
}
