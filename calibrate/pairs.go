package calibrate

import (
	"math"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/model"
)

func pairCount(classes int) int { return classes * (classes - 1) / 2 }

// pairIndex returns the position of the pair a < b among those of k classes.
func pairIndex(a, b, k int) int { return a*k - a*(a+1)/2 + b - a - 1 }

// pairScores reads any classifier's prediction as one score per pair of classes.
type pairScores struct {
	*model.Prediction
	// position gives each of the model's classes its place in the prediction, or −1 if the fit lacked it.
	position []int
}

func newPairScores(p *model.Prediction, classes []string) (pairScores, error) {
	s := pairScores{p, slices.Repeat([]int{-1}, len(classes))}
	for k, name := range p.Classes {
		c := slices.Index(classes, name)
		if c < 0 {
			return s, data.Invalid("calibrate: the model inside predicts class %s, which it was not fitted on", name)
		}
		s.position[c] = k
	}
	return s, nil
}

// knows reports whether the fit had class c, and another to tell it from.
func (s pairScores) knows(c int) bool { return s.position[c] >= 0 && len(s.Classes) > 1 }

// at returns how strongly row i is of class a rather than b, which the fit both had.
func (s pairScores) at(i, a, b int) float64 {
	a, b, sign, k := s.position[a], s.position[b], 1.0, len(s.Classes)
	if a > b { // without its one word, a list of classes sorts by number
		a, b, sign = b, a, -1
	}
	switch {
	case k == 2 && s.Score != nil:
		return -sign * s.Score[i]
	case s.Pairwise != nil:
		return sign * s.Pairwise[i*pairCount(k)+pairIndex(a, b, k)]
	case s.ClassScores != nil:
		return sign * (s.ClassScores[i*k+a] - s.ClassScores[i*k+b])
	case s.Probabilities != nil:
		return sign * math.Log(max(s.Probabilities[i*k+a], MinPairwise)/max(s.Probabilities[i*k+b], MinPairwise))
	case s.Class[i] == a:
		return sign
	case s.Class[i] == b:
		return -sign
	}
	return 0
}
