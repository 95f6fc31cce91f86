package kernel

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/internal/simd"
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
	constantSD = 1e300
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
func (m Mixture) Features(x data.Row) []float64 { return m.features(x, m.logScales()) }

func (m Mixture) features(x data.Row, logScales []float64) []float64 {
	row := x.Dense(make([]float64, len(m.Components[0].Mean)))
	scores := make([]float64, 0, len(m.Components)*(1+2*len(row)))
	for c, share := range m.shares(row, logScales) {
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
	mean, sd := d.X.Spreads(d.Weights)
	for j := range sd {
		sd[j] = cmp.Or(sd[j], constantSD)
	}
	whole := Gaussian{1, mean, sd}
	m, rows := Mixture{[]Gaussian{whole}}, newPowers(d, whole)
	for len(m.Components) < components {
		for range min(len(m.Components), components-len(m.Components)) {
			m.split()
		}
		for range emRounds {
			m.improve(rows)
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

// powers holds 1 and then each column's z and z² for all rows, where z is measured by the whole
// Gaussian, so that an offset costs no digits. A log density is linear in them, and so is a round's every sum.
type powers struct {
	*linalg.Tall
	rows  *data.Set
	whole Gaussian
}

func newPowers(d *data.Set, whole Gaussian) powers {
	return powers{linalg.NewTall(d.Len(), 1+2*len(whole.Mean), func(i int) []float64 {
		terms := append(make([]float64, 0, 1+2*len(whole.Mean)), 1)
		for j, x := range d.X.Row(i).Dense(make([]float64, len(whole.Mean))) {
			z := (x - whole.Mean[j]) / whole.SD[j]
			terms = append(terms, z, z*z)
		}
		return terms
	}), d, whole}
}

// shares returns, for one component after another, each row's weight times the component's probability there.
func (p powers) shares(m Mixture) []float64 {
	var factors []float64
	for c, logScale := range m.logScales() {
		g, first := m.Components[c], len(factors)
		factors = append(factors, logScale)
		for j, unit := range p.whole.SD {
			mean, precision := (g.Mean[j]-p.whole.Mean[j])/unit, (unit/g.SD[j])*(unit/g.SD[j])
			factors = append(factors, mean*precision, -precision/2)
			factors[first] -= mean * mean * precision / 2
		}
	}
	n := p.rows.Len()
	shares := make([]float64, n*len(m.Components))
	p.MulVecs(shares, factors)
	par.Ranges(n, par.Grain(len(m.Components)), func(from, to int) {
		tops, totals := slices.Clone(shares[from:to]), make([]float64, to-from)
		for first := n; first < len(shares); first += n {
			for r, log := range shares[first+from : first+to] {
				tops[r] = max(tops[r], log)
			}
		}
		for first := 0; first < len(shares); first += n {
			part := shares[first+from : first+to]
			simd.AddScaled(part, tops, -1)
			simd.Exp(part)
			simd.AddScaled(totals, part, 1)
		}
		for r, total := range totals {
			for at, factor := from+r, p.rows.Weight(from+r)/total; at < len(shares); at += n {
				shares[at] *= factor
			}
		}
	})
	return shares
}

// improve is one round.
func (m *Mixture) improve(p powers) {
	width, total := len(p.whole.Mean), p.rows.TotalWeight()
	var next []Gaussian
	for sums := range slices.Chunk(p.VecMuls(p.shares(*m)), 1+2*width) {
		weight := sums[0] + 1e-100
		g := Gaussian{weight / total, make([]float64, width), make([]float64, width)}
		for j, unit := range p.whole.SD {
			mean, square := sums[1+2*j]/weight, sums[2+2*j]/weight
			g.Mean[j], g.SD[j] = p.whole.Mean[j]+mean*unit, unit*max(math.Sqrt(max(0, square-mean*mean)), leastSD)
		}
		next = append(next, g)
	}
	m.Components = next
}
