package calibrate

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/par"
)

const (
	minSharpness, maxSharpness = 0.5, 3
	// sharpnessPrior is the precision of a normal prior around 1, which decides on tiny data.
	sharpnessPrior = 10
	// sharpnessRows are enough to fit one number.
	sharpnessRows = 4000
)

// fitSharpness maximises the likelihood of the held-out rows. Coupling leaves a
// little of each pair's doubt with every wrong class, which adds up to too much
// where there are many. A power corrects that, and changes no label.
func (m *Model) fitSharpness(ctx context.Context, examples [][]example) {
	k := len(m.Classes)
	rows := thin(slices.Concat(examples...), sharpnessRows)
	logs := make([]float64, len(rows)*k)
	par.Ranges(len(rows), rowGrain(k), func(from, to int) {
		probe := m.prober()
		for r := from; r < to && ctx.Err() == nil; r++ {
			probe(logs[r*k:(r+1)*k], rows[r].scores, rows[r].row)
		}
	})
	for n, p := range logs {
		logs[n] = math.Log(max(p, MinPairwise*MinPairwise))
	}
	// The likelihood is concave in the power, so halving finds where its slope is 0.
	slope := func(power float64) float64 {
		sum := sharpnessPrior * (1 - power)
		for r, e := range rows {
			var total, mean float64
			for _, l := range logs[r*k : (r+1)*k] {
				p := math.Exp(power * l)
				total, mean = total+p, mean+p*l
			}
			sum += e.weight * (logs[r*k+e.class] - mean/total)
		}
		return sum
	}
	low, high := minSharpness, float64(maxSharpness)
	for high-low > 1e-3 && ctx.Err() == nil {
		if middle := (low + high) / 2; slope(middle) > 0 {
			low = middle
		} else {
			high = middle
		}
	}
	m.Sharpness = low
}

func sharpen(p []float64, power float64) {
	for c := range p {
		p[c] = math.Exp(power * math.Log(p[c]))
	}
	normaliseSum(p)
}

// normaliseSum divides, since multiplying by the reciprocal could give a probability above 1.
func normaliseSum(p []float64) {
	sum := floats.Sum(p)
	for c := range p {
		p[c] /= sum
	}
}
