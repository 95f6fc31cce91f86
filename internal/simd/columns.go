package simd

import "math"

// columnRoutines work down the columns of a table. Each value of x meets the values at the same
// place in the other slices, so a caller with narrow rows lays several side by side.
// As in [rowRoutines], the vector forms take multiples of eight values.
type columnRoutines struct {
	rescale func(dst, x, origin, factor []float64)
	tally   func(x, weights, origin, factor, sums, squares, ties, least, most []float64)
	vote    func(x, weights, leaders, leads []float64)
}

var plainColumns = columnRoutines{rescale, tally, vote}

// Rescale sets the start of dst to (x − origin)·factor.
func Rescale(dst, x, origin, factor []float64) {
	n := len(x) &^ 7
	if n > 0 {
		current.columns.rescale(dst[:n], x[:n], origin[:n], factor[:n])
	}
	rescale(dst[n:], x[n:], origin[n:], factor[n:])
}

func rescale(dst, x, origin, factor []float64) {
	for j, v := range x {
		dst[j] = (v - origin[j]) * factor[j]
	}
}

// Tally adds the weighted z = (x − origin)·factor to sums and z² to squares, and the weight to ties
// where x is the origin. It widens least and most to hold x. After a NaN only the sums, which show it, are defined.
func Tally(x, weights, origin, factor, sums, squares, ties, least, most []float64) {
	n := len(x) &^ 7
	current.columns.tally(x[:n], weights[:n], origin[:n], factor[:n], sums[:n], squares[:n], ties[:n], least[:n], most[:n])
	tally(x[n:], weights[n:], origin[n:], factor[n:], sums[n:], squares[n:], ties[n:], least[n:], most[n:])
}

func tally(x, weights, origin, factor, sums, squares, ties, least, most []float64) {
	for j, v := range x {
		z := (v - origin[j]) * factor[j]
		sums[j], squares[j] = sums[j]+weights[j]*z, squares[j]+weights[j]*z*z
		if least[j], most[j] = min(least[j], v), max(most[j], v); v == origin[j] {
			ties[j] += weights[j]
		}
	}
}

// Vote adds the weight to the lead where x is the leader, and takes it off elsewhere. Where that uses up the lead, x leads by the rest.
func Vote(x, weights, leaders, leads []float64) {
	n := len(x) &^ 7
	current.columns.vote(x[:n], weights[:n], leaders[:n], leads[:n])
	vote(x[n:], weights[n:], leaders[n:], leads[n:])
}

func vote(x, weights, leaders, leads []float64) {
	for j, v := range x {
		lead := leads[j] - weights[j]
		if v == leaders[j] {
			lead = leads[j] + weights[j]
		}
		if leads[j] = math.Abs(lead); lead < 0 {
			leaders[j] = v
		}
	}
}
