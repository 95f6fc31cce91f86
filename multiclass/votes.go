// Package multiclass turns the scores of two-class machines into classes:
// one machine for each pair of classes, or one for each class against the rest.
package multiclass

import (
	"math"

	"github.com/kernfit/kernfit/model"
)

// Pairs lists the pairs of classes in the order (0,1), (0,2), …, (1,2), ….
func Pairs(classes int) [][2]int {
	pairs := make([][2]int, 0, classes*(classes-1)/2)
	for a := range classes {
		for b := a + 1; b < classes; b++ {
			pairs = append(pairs, [2]int{a, b})
		}
	}
	return pairs
}

// Vote returns a score for each class and each of n rows, class after class, in
// the first half of memory, which must hold 2·classes·n values.
// score(k) gives the rows' scores for pair k, positive for its later class.
//
// A class gets a point for each pair that it wins, and less than a third of a
// point by the sum of its signed scores. That settles a tied vote without
// regard to the names of the classes or the order of the rows.
func Vote(memory []float64, classes, n int, score func(pair int) []float64) []float64 {
	clear(memory)
	points, sums := memory[:classes*n], memory[classes*n:2*classes*n]
	pair := 0
	for a := range classes {
		for b := a + 1; b < classes; b++ {
			pointsA, pointsB, sumsA, sumsB := points[a*n:][:n], points[b*n:][:n], sums[a*n:][:n], sums[b*n:][:n]
			for r, f := range score(pair)[:n] {
				lost := float64(int64(math.Float64bits(0-f) >> 63)) // 1 if f > 0, without a branch that would be mispredicted
				pointsA[r], pointsB[r], sumsA[r], sumsB[r] = pointsA[r]+1-lost, pointsB[r]+lost, sumsA[r]-f, sumsB[r]+f
			}
			pair++
		}
	}
	for k, sum := range sums {
		points[k] += sum / (3 * (math.Abs(sum) + 1))
	}
	return points
}

// Label gives each row of p, which has its Classes, the class with the largest
// score. Two classes have one score a row, positive for the later. It is a [model.Reading].
func Label(p *model.Prediction, scores []float64) {
	k := len(p.Classes)
	if p.Class = model.Reuse(p.Class, p.Rows); k > 2 {
		p.ClassScores = scores
	} else {
		p.Score = scores
	}
	for i := range p.Class {
		if p.Class[i] = 0; k > 2 {
			p.Class[i] = Best(scores[i*k:][:k])
		} else if k == 2 && scores[i] > 0 {
			p.Class[i] = 1
		}
	}
}

// Best returns the position of the first largest score.
func Best(scores []float64) (best int) {
	for k, score := range scores {
		if score > scores[best] {
			best = k
		}
	}
	return best
}
