package risk

import (
	"math"
	"slices"

	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/internal/simd"
)

// softmax is the negative log-likelihood of more than two classes, with a score each.
type softmax struct {
	class   []int
	weights []float64
}

// odds are a row's exp(score − top), for its highest score top. Those of the
// wrong classes are summed apart, since 1 − p would cancel where the row is nearly sure.
type odds struct {
	of         []float64
	top, wrong float64
}

// sum adds up a term for each row, on all cores.
func (s softmax) sum(scores []float64, term func(i int, row odds) float64) float64 {
	const stretch = 32 // rows, whose scores are a few cache lines of each class
	n, classes := len(s.class), len(scores)/len(s.class)
	return par.Sum(n, simd.RoundUp(1+4*lossGrain/classes, stretch), func(from, to int) (sum float64) {
		var tops [stretch]float64
		room := make([]float64, stretch*classes)
		for first := from; first < to; first += stretch {
			rows := room[:min(stretch, to-first)*classes]
			for r := range len(rows) / classes {
				for c := range classes {
					rows[r*classes+c] = scores[c*n+first+r]
				}
				tops[r] = lower(rows[r*classes:][:classes])
			}
			simd.Exp(rows)
			for r := range len(rows) / classes {
				row, class := rows[r*classes:][:classes], s.class[first+r]
				sum += term(first+r, odds{row, tops[r], total(row[:class]) + total(row[class+1:])})
			}
		}
		return sum
	})
}

// lower takes the highest score off all, and returns it.
func lower(scores []float64) (top float64) {
	top = scores[0]
	for _, score := range scores {
		if score > top {
			top = score
		}
	}
	for c := range scores {
		scores[c] -= top
	}
	return top
}

func total(x []float64) (sum float64) {
	for _, v := range x {
		sum += v
	}
	return sum
}

func (s softmax) value(scores []float64) float64 {
	return s.sum(scores, func(i int, row odds) float64 {
		return s.weights[i] * (row.top - scores[s.class[i]*len(s.class)+i] + math.Log1p(row.of[s.class[i]]-1+row.wrong))
	})
}

func (s softmax) along(scores, direction []float64) float64 {
	n := len(s.class)
	return s.sum(scores, func(i int, row odds) (slope float64) {
		own := direction[s.class[i]*n+i]
		for c, x := range row.of {
			slope += x * (direction[c*n+i] - own)
		}
		return s.weights[i] * slope / (row.of[s.class[i]] + row.wrong)
	})
}

func (s softmax) derive(scores []float64, reach float64) ([]float64, *curvature) {
	n, slope, pull := len(s.class), make([]float64, len(scores)), 1/reach
	h := &curvature{n, make([]float64, len(scores)), make([]float64, len(scores))}
	s.sum(scores, func(i int, row odds) float64 {
		p, share := row.of, 1/(row.of[s.class[i]]+row.wrong)
		for c := range p {
			miss := p[c] * share
			if c == s.class[i] {
				miss = -row.wrong * share
			}
			slope[c*n+i], p[c] = s.weights[i]*miss, max(p[c]*share, math.Abs(miss)*pull, leastCurvature)
		}
		share, root := 1/total(p), math.Sqrt(s.weights[i])
		for c := range p {
			q := math.Sqrt(p[c] * share)
			h.q[c*n+i], h.root[c*n+i] = q, root*q
		}
		return 0
	})
	return slope, h
}

// toProbabilities turns scores, one row after another, into probabilities.
func toProbabilities(scores []float64, classes int) {
	for row := range slices.Chunk(scores, classes) {
		lower(row)
	}
	simd.Exp(scores)
	for row := range slices.Chunk(scores, classes) {
		share := 1 / total(row)
		for c := range row {
			row[c] *= share
		}
	}
}
