package online

import (
	"math"

	"github.com/kernfit/kernfit/model"
)

// A Loss is what [NORMA] minimises. It also decides the task.
type Loss string

// The losses, of a row with target y. Each but Squared has a level, which ν can adapt.
const (
	Hinge   Loss = "hinge"   // classification: max(0, ρ − y·f)
	Squared Loss = "squared" // regression: ½(y − f)²
	Tube    Loss = "epsilon" // regression: max(0, |y − f| − ε)
	Huber   Loss = "huber"   // regression: (y − f)²/2ε up to ε, and |y − f| − ε/2 beyond
	Novelty Loss = "novelty" // max(0, ρ − f), with no target
)

// Losses lists the names of the losses.
func Losses() []string {
	return []string{string(Hinge), string(Squared), string(Tube), string(Huber), string(Novelty)}
}

func (l Loss) task() model.Task {
	switch l {
	case Squared, Tube, Huber:
		return model.Regression
	case Novelty:
		return model.Novelty
	default:
		return model.Classification
	}
}

// classify sets the steps for a row of the given class. Its margin is the lead
// over the best rival, and the two share the step (Crammer and Singer, 2003).
// With two classes that is the usual rule for the difference of their outputs.
func (m *machine) classify(class int, rate float64) {
	rival := m.rival(class)
	if rival == class {
		return
	}
	short := m.outputs[class]-m.outputs[rival] <= m.Level
	if short {
		m.steps[class], m.steps[rival] = rate/2, -rate/2
	}
	m.Level -= rate * m.Unit * m.surplus(short)
}

// rival returns the best class but one, or that one if there is no other.
func (m *machine) rival(class int) int {
	best := class
	for c, f := range m.outputs {
		if c != class && (best == class || f > m.outputs[best]) {
			best = c
		}
	}
	return best
}

func (m *machine) enclose(rate float64) {
	outside := m.outputs[0] < m.Level
	if outside {
		m.steps[0] = rate
	}
	m.Level -= rate * m.Unit * m.surplus(outside)
}

// widthRate is the step in log ε. A step in ε itself would have to suit the
// noise, which is not known, and could make ε negative.
const widthRate = 0.05

// regress sets the step for a residual. No step carries f past the target, so that no rate or row makes it diverge.
func (m *machine) regress(residual, rate float64) {
	size := math.Abs(residual)
	switch outside := size > m.Level; {
	case m.loss == Squared:
		rate *= size
	case !outside && m.loss == Tube, size == 0:
		rate = 0
	case !outside:
		rate *= size / m.Level
	}
	if m.loss != Squared {
		if surplus := m.surplus(size > m.Level); surplus != 0 {
			m.Level = max(1/largest, m.Level*math.Exp(widthRate*surplus))
		}
	}
	if reach := m.self + m.constant(); reach > 0 {
		m.steps[0] = math.Copysign(min(rate, size/reach), residual)
	}
}

// surplus counts a margin error, and returns how far the row takes their number
// above ν of all rows, or 0 without ν. The level moves by a multiple of that.
// So while the level stays bounded, the share of margin errors tends to ν.
func (m *machine) surplus(marginError bool) float64 {
	count := 0
	if marginError {
		count = 1
	}
	if m.MarginErrors += count; m.nu == 0 {
		return 0
	}
	return float64(count) - m.nu
}
