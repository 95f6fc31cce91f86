package kernel

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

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

const (
	maxMixtureColumns = 4096
	// emRounds follow each doubling of the components.
	emRounds = 40
	// leastSD, as a share of the column's, keeps a component from collapsing onto repeated values.
	leastSD = 0.05
	// constantSD is that of a constant column: so wide that no value of it has an effect.
	constantSD = 1e100
)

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
func (m Mixture) Features(x data.Row) []float64 {
	row := x.Dense(make([]float64, len(m.Components[0].Mean)))
	scores := make([]float64, 0, len(m.Components)*(1+2*len(row)))
	for c, share := range m.shares(row, m.logScales()) {
		g := m.Components[c]
		scores = append(scores, share-g.Weight)
		for j, value := range row {
			z := (value - g.Mean[j]) / g.SD[j]
			scores = append(scores, share*z, share*(z*z-1))
		}
	}
	return scores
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

// shares returns the probability of each component, given a row.
func (m Mixture) shares(row, logScales []float64) []float64 {
	shares := slices.Clone(logScales)
	for c, g := range m.Components {
		for j, value := range row {
			z := (value - g.Mean[j]) / g.SD[j]
			shares[c] -= z * z / 2
		}
	}
	total := floats.LogSumExp(shares)
	for c, logShare := range shares {
		shares[c] = math.Exp(logShare - total)
	}
	return shares
}

// fitMixture grows the mixture by splitting its heaviest components, with rounds of
// expectation and maximisation between. It needs no seed, and follows the columns' units.
func fitMixture(d *data.Set, components int) (Mixture, error) {
	if err := checkNumeric(d); err != nil {
		return Mixture{}, err
	}
	if d.X.Width() > maxMixtureColumns {
		return Mixture{}, data.Invalid("fisher takes at most %d columns, and there are %d", maxMixtureColumns, d.X.Width())
	}
	mean, sd := d.X.Moments(d.Weights)
	for j, variance := range sd {
		if sd[j] = math.Sqrt(variance); variance == 0 {
			sd[j] = constantSD
		}
	}
	whole := Gaussian{1, mean, sd}
	m := Mixture{[]Gaussian{whole}}
	for len(m.Components) < components {
		for range min(len(m.Components), components-len(m.Components)) {
			m.split()
		}
		for range emRounds {
			m.improve(d, whole)
		}
	}
	return m, nil
}

func (m *Mixture) split() {
	heaviest := 0
	for c, g := range m.Components {
		if g.Weight > m.Components[heaviest].Weight {
			heaviest = c
		}
	}
	g := m.Components[heaviest]
	half := func(side float64) Gaussian {
		mean := slices.Clone(g.Mean)
		for j, sd := range g.SD {
			if sd < leastSD*constantSD/2 {
				mean[j] += side * sd / float64(2+j) // uneven, so that no symmetry of the rows is one of the start
			}
		}
		return Gaussian{g.Weight / 2, mean, g.SD}
	}
	m.Components[heaviest] = half(1)
	m.Components = append(m.Components, half(-1))
}

// improve is one round. Sums are about each component's old mean, so an offset costs no digits.
func (m *Mixture) improve(d *data.Set, whole Gaussian) {
	width, logScales, total := d.X.Width(), m.logScales(), 0.0
	next, buffer := make([]Gaussian, len(m.Components)), make([]float64, width)
	for c := range next {
		next[c] = Gaussian{1e-100, make([]float64, width), make([]float64, width)}
	}
	for i := range d.Len() {
		row := d.X.Row(i).Dense(buffer)
		total += d.Weight(i)
		for c, share := range m.shares(row, logScales) {
			g, w := &next[c], share*d.Weight(i)
			g.Weight += w
			for j, mean := range m.Components[c].Mean {
				g.Mean[j] += w * (row[j] - mean)
				g.SD[j] += w * (row[j] - mean) * (row[j] - mean)
			}
		}
	}
	for c, g := range next {
		for j := range width {
			move := g.Mean[j] / g.Weight
			g.Mean[j] = m.Components[c].Mean[j] + move
			g.SD[j] = max(math.Sqrt(max(0, g.SD[j]/g.Weight-move*move)), leastSD*whole.SD[j])
		}
		next[c].Weight /= total
	}
	m.Components = next
}
