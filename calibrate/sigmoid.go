package calibrate

import "math"

// A Sigmoid maps a score s to the probability 1/(1 + exp(−Slope·s − Offset)).
// LIBSVM's probA and probB are −Slope and −Offset.
type Sigmoid struct{ Slope, Offset float64 }

// At returns the probability for a score.
func (s Sigmoid) At(score float64) float64 { return 1 / (1 + math.Exp(-s.Slope*score-s.Offset)) }

// FitSigmoid returns the sigmoid for the probability that a row is positive,
// from held-out scores. Nil weights are all 1. It maximises the likelihood of
// Platt's (1999) softened targets by Newton's method, but never falls as the
// score rises. It is centred on score 0, where the classifier itself changes
// its mind, unless the rows give good reason to move it.
func FitSigmoid(scores []float64, positive []bool, weights []float64) Sigmoid {
	p := newPlatt(scores, positive, weights)
	centred := p.minimise(Sigmoid{}, true, false)
	centred.Slope = max(centred.Slope, minSlope)
	best := p.free()
	if p.loss(centred)-p.loss(best) < offsetEvidence {
		best = centred
	}
	best.Slope /= p.unit
	return best
}

// FitFreeSigmoid is [FitSigmoid] without the preference for a centred sigmoid, which is how LIBSVM fits it.
func FitFreeSigmoid(scores []float64, positive []bool, weights []float64) Sigmoid {
	p := newPlatt(scores, positive, weights)
	best := p.free()
	best.Slope /= p.unit
	return best
}

// free returns the best rising sigmoid, with any offset.
func (p platt) free() Sigmoid {
	if best := p.minimise(Sigmoid{}, true, true); best.Slope >= minSlope {
		return best
	}
	return p.minimise(Sigmoid{Slope: minSlope}, false, true)
}

const (
	// minSlope, per root mean square of the scores, keeps the order of rows
	// when held-out scores say nothing or mislead, as they do on tiny data.
	minSlope = 0.01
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
	var positives, negatives, squares float64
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
		p.rows[i].weight, squares = w, squares+w*s*s
	}
	if p.unit = math.Sqrt(squares / (positives + negatives)); !(p.unit > 0) {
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

// loss returns the cross-entropy between the targets and s.
func (p platt) loss(s Sigmoid) float64 {
	sum := 0.0
	for _, r := range p.rows {
		z := s.Slope*r.score + s.Offset
		sum += r.weight * (max(z, 0) - r.target*z + math.Log1p(math.Exp(-math.Abs(z))))
	}
	return sum
}

// minimise moves the parameters of s that are free by Newton steps, each halved until the loss falls.
func (p platt) minimise(s Sigmoid, freeSlope, freeOffset bool) Sigmoid {
	const maxSteps, minLength, tolerance = 100, 1e-10, 1e-9
	loss := p.loss(s)
	for range maxSteps {
		step, gain := p.newton(s, freeSlope, freeOffset)
		if !(gain > tolerance) {
			break
		}
		for length := 1.0; ; length /= 2 {
			if length < minLength {
				return s
			}
			next := Sigmoid{s.Slope + length*step.Slope, s.Offset + length*step.Offset}
			if l := p.loss(next); l < loss-1e-4*length*gain {
				s, loss = next, l
				break
			}
		}
	}
	return s
}

// newton returns Newton's step from s, and the rate at which the loss falls along it.
func (p platt) newton(s Sigmoid, freeSlope, freeOffset bool) (step Sigmoid, gain float64) {
	const ridge = 1e-9      // keeps the Hessian invertible when all scores are equal
	var g1, g0, h10 float64 // gradient and Hessian; 1 is the slope and 0 the offset
	h11, h00 := ridge, ridge
	for _, r := range p.rows {
		q := s.At(r.score)
		g, h := r.weight*(q-r.target), r.weight*q*(1-q)
		g1, g0 = g1+g*r.score, g0+g
		h11, h10, h00 = h11+h*r.score*r.score, h10+h*r.score, h00+h
	}
	switch {
	case !freeOffset:
		step.Slope = -g1 / h11
	case !freeSlope:
		step.Offset = -g0 / h00
	default:
		det := h11*h00 - h10*h10
		step = Sigmoid{(h10*g0 - h00*g1) / det, (h10*g1 - h11*g0) / det}
	}
	return step, -g1*step.Slope - g0*step.Offset
}
