package kernel

import (
	"math"
	"slices"

	"github.com/kernfit/kernfit/data"
)

// A Mixture is a weighted sum of Gaussians with independent columns, the model that [Fisher] has built in.
type Mixture struct {
	Components []Gaussian `json:"components"`
}

// A Gaussian is one component of a [Mixture].
type Gaussian struct {
	Weight float64   `json:"weight"`
	Mean   []float64 `json:"mean"`
	SD     []float64 `json:"sd"`
}

// Check reports components that do not fit together, as those of a damaged file may not.
func (m Mixture) Check() error {
	if len(m.Components) == 0 || slices.ContainsFunc(m.Components, func(g Gaussian) bool {
		return len(g.Mean) != len(g.SD) || len(g.Mean) != len(m.Components[0].Mean)
	}) {
		return data.Invalid("a mixture needs components, each with a mean and a spread for every column")
	}
	return nil
}

// Features returns the gradient of the log density at x: for each component by
// its log weight, by its means in its own spreads, and by its log spreads.
func (m Mixture) Features(x data.Row) []float64 { return m.scores().Features(x) }

func (m Mixture) scores() writingMap {
	logScales, width := m.logScales(), len(m.Components[0].Mean)
	size := 1 + 2*width // of a component's scores
	return writingMap{len(m.Components) * size, func(scores []float64, x data.Vector) {
		// A component's first place holds its log density, then its density and at last its score.
		row, top, total := x.Values, math.Inf(-1), 0.0
		if x.Index != nil || len(row) != width {
			row = x.Dense(make([]float64, width))
		}
		for c, g := range m.Components {
			own, squares := scores[c*size:][:size], 0.0
			for j, value := range row {
				z := (value - g.Mean[j]) / g.SD[j]
				own[1+2*j], squares = z, squares+z*z
			}
			own[0] = logScales[c] - squares/2
			top = max(top, own[0])
		}
		for at := 0; at < len(scores); at += size {
			scores[at] = math.Exp(scores[at] - top)
			total += scores[at]
		}
		for c, g := range m.Components {
			own, share := scores[c*size:][:size], scores[c*size]/total
			own[0] = share - g.Weight
			for at := 1; at+1 < len(own); at += 2 {
				own[at], own[at+1] = share*own[at], share*(own[at]*own[at]-1)
			}
		}
	}}
}

// logScales returns the logarithm of each component's weighted density at its mean, up to a constant.
func (m Mixture) logScales() []float64 {
	scales := make([]float64, len(m.Components))
	for c, g := range m.Components {
		scales[c] = math.Log(g.Weight)
		for _, sd := range g.SD {
			scales[c] -= math.Log(sd)
		}
	}
	return scales
}
