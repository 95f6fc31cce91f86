package smooth

import (
	"cmp"
	"math"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/internal/simd"
)

// A column holds one value per row, with the rows' weights or nil.
type column struct{ values, weights []float64 }

func columnOf(d *data.Set, j int) column { return column{cells(d.X, j), d.Weights} }

func (c column) weight(i int) float64 {
	if c.weights == nil {
		return 1
	}
	return c.weights[i]
}

// sampleSize returns the total weight and the number of rows that it stands for. The two differ
// only for weights too small to be counts, such as shares, which get Kish's effective size.
func sampleSize(weights []float64, rows int) (total, size float64) {
	if weights == nil {
		return float64(rows), float64(rows)
	}
	for _, w := range weights {
		total += w
	}
	squares := 0.0
	for _, w := range weights {
		squares += (w / total) * (w / total)
	}
	return total, max(total, 1/squares)
}

func sizeOf(d *data.Set) float64 {
	_, size := sampleSize(d.Weights, d.Len())
	return size
}

// sd returns the standard deviation, over one row less than there are. It is exactly 0 for a constant column.
func (c column) sd() float64 {
	pivot, unit := c.values[0], 0.0
	for _, x := range c.values {
		if gap := math.Abs(x - pivot); gap > unit {
			unit = gap
		}
	}
	total, size := sampleSize(c.weights, len(c.values))
	if unit == 0 || size <= 1 {
		return 0
	}
	mean, squares := 0.0, 0.0
	for i, x := range c.values {
		mean += c.weight(i) * (x - pivot)
	}
	mean /= total
	for i, x := range c.values {
		z := (x - pivot - mean) / unit
		squares += c.weight(i) * z * z
	}
	return unit * math.Sqrt(squares/total*size/(size-1))
}

// spread returns the lesser of the standard deviation and its estimate from the
// quartiles, or the former where the quartiles are equal.
func (c column) spread() float64 {
	sd, robust := c.sd(), c.interquartile()/1.349
	if robust > 0 {
		return min(sd, robust)
	}
	return sd
}

func (c column) interquartile() float64 {
	quartiles := []float64{0.25, 0.75}
	par.For(2, func(k int) { quartiles[k] = c.quantile(quartiles[k]) })
	return quartiles[1] - quartiles[0]
}

// quantile interpolates between neighbours in the sorted column, in which each value stands as often as its weight says.
func (c column) quantile(level float64) float64 {
	total, size := sampleSize(c.weights, len(c.values))
	whole, part := math.Modf(level * (size - 1))
	first, second := (whole+0.5)*total/size, (whole+1.5)*total/size
	near, below, within := c.near(level)
	if first < below || second > below+within {
		near, below = c, 0
	}
	near = near.sorted()
	at := func(rank float64) float64 {
		passed := below
		for i, x := range near.values {
			if passed += near.weight(i); passed > rank {
				return x
			}
		}
		return near.values[len(near.values)-1]
	}
	return at(first) + part*(at(second)-at(first))
}

// near returns the few values among which a sample places a quantile, the weight below them, and their own.
func (c column) near(level float64) (near column, below, within float64) {
	const sampled, margin = 1 << 13, 150 // nearly four standard errors of a quartile's rank
	if len(c.values) < 4*sampled {
		return c, 0, math.Inf(1)
	}
	sample := column{cells(evenSample(dense(c.values, 1), sampled), 0), nil}.sorted().values
	rank := int(level * sampled)
	low, high := sample[max(0, rank-margin)], sample[min(sampled-1, rank+margin)]
	for i, x := range c.values {
		switch w := c.weight(i); {
		case x < low:
			below += w
		case x <= high:
			if near.values, within = append(near.values, x), within+w; c.weights != nil {
				near.weights = append(near.weights, w)
			}
		}
	}
	return near, below, within
}

// order returns the positions of the values, from the least to the largest.
func (c column) order() []int {
	order := data.Positions[int](0, len(c.values))
	slices.SortFunc(order, func(i, k int) int { return cmp.Compare(c.values[i], c.values[k]) })
	return order
}

func (c column) sorted() column {
	if c.weights == nil {
		values := slices.Clone(c.values)
		slices.Sort(values)
		return column{values, nil}
	}
	order := c.order()
	return column{pick(c.values, order), pick(c.weights, order)}
}

// leastBandwidth returns half the smallest step between values, or the rule of thumb if that is less.
// Below it a choice would only be fitting the rounding of the values.
func (c column) leastBandwidth(thumb float64) float64 {
	values := slices.Compact(column{c.values, nil}.sorted().values)
	for k := range values[1:] {
		thumb = min(thumb, (values[k+1]-values[k])/2)
	}
	return thumb
}

// hasSpike reports whether one among many values, such as 0, fills a third of the rows.
func (c column) hasSpike() bool {
	const manyValues = 20
	values := column{c.values, nil}.sorted().values
	for k, span := 0, len(values)/3; k+span < len(values); k++ {
		if values[k] == values[k+span] {
			return len(slices.Compact(values)) > manyValues
		}
	}
	return false
}

// pick returns the values at the given positions, or nil for nil.
func pick(values []float64, positions []int) []float64 {
	if values == nil {
		return nil
	}
	picked := simd.Make[float64](len(positions))
	for k, i := range positions {
		picked[k] = values[i]
	}
	return picked
}
