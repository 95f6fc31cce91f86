package kernel

import (
	"cmp"
	"math"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/simd"
)

const (
	maxMixtureColumns = 4096
	// emRounds follow each doubling of the components.
	emRounds = 40
	// leastSD, as a share of the column's, keeps a component from collapsing onto repeated values.
	leastSD = 0.05
	// constantSD is that of a constant column: so wide that no value of it has an effect.
	constantSD = 1e300
)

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
		shares := make([]float64, d.Len()*len(m.Components))
		for range emRounds {
			m.improve(rows, shares)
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

// logDensities returns, for one component after another, the factors of its log density on the powers.
func (p powers) logDensities(m Mixture) (factors []float64) {
	for c, logScale := range m.logScales() {
		g, first := m.Components[c], len(factors)
		factors = append(factors, logScale)
		for j, unit := range p.whole.SD {
			mean, precision := (g.Mean[j]-p.whole.Mean[j])/unit, (unit/g.SD[j])*(unit/g.SD[j])
			factors = append(factors, mean*precision, -precision/2)
			factors[first] -= mean * mean * precision / 2
		}
	}
	return factors
}

// expect returns each component's sums of the powers, where a row counts by its weight times the
// component's probability there. shares has room for those, for one component after another.
func (p powers) expect(m Mixture, shares []float64) []float64 {
	const piece = 4 * linalg.Lanes // rows, which stay in the cache from their densities to their sums
	n, factors := p.rows.Len(), p.logDensities(m)
	return linalg.Sum((n+piece-1)/piece, 8, len(factors), func(k int, sums []float64) {
		from, to := k*piece, min(n, (k+1)*piece)
		p.MulRows(shares, factors, from, to)
		tops, totals := slices.Clone(shares[from:to]), make([]float64, to-from)
		for all := range slices.Chunk(shares[n:], n) {
			for r, log := range all[from:to] {
				tops[r] = max(tops[r], log)
			}
		}
		for all := range slices.Chunk(shares, n) {
			simd.AddScaled(all[from:], tops, -1)
			simd.Exp(all[from:to])
			simd.AddScaled(totals, all[from:to], 1)
		}
		for r, total := range totals {
			for at, factor := from+r, p.rows.Weight(from+r)/total; at < len(shares); at += n {
				shares[at] *= factor
			}
		}
		p.AddRows(sums, shares, from, to)
	})
}

// improve is one round.
func (m *Mixture) improve(p powers, shares []float64) {
	width, total := len(p.whole.Mean), p.rows.TotalWeight()
	var next []Gaussian
	for sums := range slices.Chunk(p.expect(*m, shares), 1+2*width) {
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
