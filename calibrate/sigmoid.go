package calibrate

import (
	"math"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/simd"
)

// A Sigmoid maps a score s to the probability 1/(1 + exp(−Slope·s − Offset)).
// LIBSVM's probA and probB are −Slope and −Offset.
type Sigmoid struct {
	Slope  float64 `json:"slope"`
	Offset float64 `json:"offset"`
}

// At returns the probability for a score.
func (s Sigmoid) At(score float64) float64 { return 1 / (1 + math.Exp(-s.Slope*score-s.Offset)) }

// FitSigmoid returns the sigmoid for the probability that a row is positive,
// from held-out scores. Nil weights are all 1. It maximises the likelihood of
// Platt's (1999) softened targets by Newton's method, but never falls as the
// score rises. It is centred on score 0, where the classifier itself changes
// its mind, unless the rows give good reason to move it.
func FitSigmoid(scores []float64, positive []bool, weights []float64) (Sigmoid, error) {
	return fitSigmoid(scores, positive, weights, offsetEvidence)
}

// FitFreeSigmoid is [FitSigmoid] without the preference for a centred sigmoid, which is how LIBSVM fits it.
func FitFreeSigmoid(scores []float64, positive []bool, weights []float64) (Sigmoid, error) {
	return fitSigmoid(scores, positive, weights, math.Inf(-1))
}

// fitSigmoid takes an offset only if it gains so much in log likelihood.
func fitSigmoid(scores []float64, positive []bool, weights []float64, evidence float64) (Sigmoid, error) {
	switch n := len(scores); {
	case len(positive) != n || weights != nil && len(weights) != n:
		return Sigmoid{}, data.Invalid("calibrate: there are %d scores, %d labels and %d weights; each row needs one of each, or none a weight", n, len(positive), len(weights))
	case !simd.Finite(scores) || !simd.Finite(weights) || slices.ContainsFunc(weights, func(w float64) bool { return w < 0 }):
		return Sigmoid{}, data.Invalid("calibrate: scores and weights must be finite, and weights not negative")
	}
	p := newPlatt(scores, positive, weights)
	centred := p.centred()
	best := p.free(centred)
	if centred.loss-best.loss < evidence {
		best = centred
	}
	return Sigmoid{best.Slope / p.unit, best.Offset}, nil
}

// centred returns the best rising sigmoid without an offset.
func (p platt) centred() fit {
	if best := p.minimise(p.at(Sigmoid{Slope: firstSlope}), slopeStep); best.Slope >= minSlope {
		return best
	}
	return p.at(Sigmoid{Slope: minSlope})
}

// free returns the best rising sigmoid, with any offset.
func (p platt) free(start fit) fit {
	if best := p.minimise(start, fullStep); best.Slope >= minSlope {
		return best
	}
	return p.minimise(p.at(Sigmoid{Slope: minSlope}), offsetStep)
}

const (
	// minSlope, per root mean square of the scores, keeps the order of rows
	// when held-out scores say nothing or mislead, as they do on tiny data.
	minSlope = 0.01
	// firstSlope is usual for a good classifier. It saves half the steps from 0.
	firstSlope = 5
	// offsetEvidence is the gain in log likelihood that chance exceeds one time in twenty.
	offsetEvidence = 1.92
)

// platt is the problem of fitting a sigmoid, with scores divided by unit.
type platt struct {
	rows []plattRow
	unit float64
}

type plattRow struct{ score, target, weight float64 }

func newPlatt(scores []float64, positive []bool, weights []float64) platt {
	p := platt{rows: make([]plattRow, len(scores))}
	var positives, negatives, norm float64
	for i, s := range scores {
		w := 1.0
		if weights != nil {
			w = weights[i]
		}
		if positive[i] {
			positives += w
		} else {
			negatives += w
		}
		p.rows[i].weight, norm = w, math.Hypot(norm, math.Sqrt(w)*s)
	}
	if p.unit = norm / math.Sqrt(positives+negatives); !(p.unit > 0) {
		p.unit = 1
	}
	for i, s := range scores {
		p.rows[i].score, p.rows[i].target = s/p.unit, 1/(negatives+2)
		if positive[i] {
			p.rows[i].target = (positives + 1) / (positives + 2)
		}
	}
	return p
}

// A fit is a sigmoid with its loss, the cross-entropy from the targets, and
// the loss's gradient and Hessian. In their names 1 is the slope and 0 the offset.
type fit struct {
	Sigmoid
	loss, g1, g0, h11, h10, h00 float64
}

func (p platt) at(s Sigmoid) fit {
	const ridge = 1e-9 // keeps the Hessian invertible when all scores are equal
	f := fit{Sigmoid: s, h11: ridge, h00: ridge}
	for _, r := range p.rows {
		z, target := s.Slope*r.score+s.Offset, r.target
		if z > 0 { // look at the less likely class, whose odds cannot overflow
			target = 1 - target
		}
		odds := math.Exp(-math.Abs(z))
		q := odds / (1 + odds)
		g, h := r.weight*(q-target), r.weight*q*(1-q)
		if z > 0 {
			g = -g
		}
		f.loss += r.weight * (target*math.Abs(z) + math.Log(1+odds))
		f.g1, f.g0 = f.g1+g*r.score, f.g0+g
		f.h11, f.h10, f.h00 = f.h11+h*r.score*r.score, f.h10+h*r.score, f.h00+h
	}
	return f
}

// Newton's steps for the slope alone, the offset alone, and both.
func slopeStep(f fit) Sigmoid  { return Sigmoid{Slope: -f.g1 / f.h11} }
func offsetStep(f fit) Sigmoid { return Sigmoid{Offset: -f.g0 / f.h00} }
func fullStep(f fit) Sigmoid {
	det := f.h11*f.h00 - f.h10*f.h10
	return Sigmoid{(f.h10*f.g0 - f.h00*f.g1) / det, (f.h10*f.g1 - f.h11*f.g0) / det}
}

// minimise takes steps from f, each halved until the loss falls.
func (p platt) minimise(f fit, newton func(fit) Sigmoid) fit {
	const maxTries, tolerance = 200, 1e-8
	length := 1.0
	for range maxTries {
		step := newton(f)
		gain := -length * (f.g1*step.Slope + f.g0*step.Offset)
		if !(gain > tolerance) {
			break
		}
		if next := p.at(Sigmoid{f.Slope + length*step.Slope, f.Offset + length*step.Offset}); next.loss < f.loss-1e-4*gain {
			f, length = next, 1
		} else {
			length /= 2
		}
	}
	return f
}
