package smooth

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/gram"
	"github.com/kernfit/kernfit/model"
)

// A ConditionalDensity is a fitted [Conditional]. It must not be changed or copied after its first use.
//
// At a row, the target's distribution is a mixture of Gaussians at the training
// targets. These are shared among the nodes of a lattice, so that one pass
// over the rows gives a short mixture, whose probabilities are within 1e-5.
type ConditionalDensity struct {
	// Settings has the bandwidths that were used.
	Settings Conditional `json:"settings"`
	Rows     *data.Set   `json:"rows"`

	once           sync.Once
	err            error
	inputs, target *frame
	centres        []float64
	// mixtures averages each row's shares of the centres. The others are plain densities.
	mixtures, joint, given func() *gram.Parzen
}

// Estimator implements [model.Model].
func (m *ConditionalDensity) Estimator() model.Estimator { return m.Settings }

// Summary implements [model.Model].
func (m *ConditionalDensity) Summary() model.Summary { return summaryOf(m.Rows) }

// Check implements [model.Checker].
func (m *ConditionalDensity) Check() error {
	m.once.Do(func() { m.err = m.prepare() })
	return m.err
}

func (m *ConditionalDensity) prepare() (err error) {
	if err := checkKept(m.Rows, model.Regression); err != nil {
		return err
	}
	y := &data.Set{X: dense(m.Rows.Target.Values, 1)}
	if m.inputs, err = newFrame(m.Rows.X, m.Settings.Bandwidth); err != nil {
		return err
	}
	if m.target, err = newFrame(y.X, []float64{m.Settings.TargetBandwidth}); err != nil {
		return err
	}
	points, errInputs := m.inputs.points(m.Rows)
	targets, errTargets := m.target.points(y)
	if err := cmp.Or(errInputs, errTargets); err != nil {
		return err
	}
	sorted := column{targets, nil}.sorted()
	if !gatherable(sorted.values) || math.IsInf(m.Settings.TargetBandwidth, 1) {
		return data.Invalid("conditional: the target's bandwidth %v is out of all proportion to its range", m.Settings.TargetBandwidth)
	}
	nodes, width := gather(sorted).values, m.inputs.width()
	sums := func(points []float64, width int, values *data.Matrix) *gram.Parzen {
		return gram.NewParzen(gram.Windows{Shape: Gaussian.profile(width), Points: points, Width: width, Weights: m.Rows.Weights, Values: values})
	}
	m.centres = scaled(nodes, spacing)
	m.mixtures = sync.OnceValue(func() *gram.Parzen { return sums(points, width, nodeShares(targets, nodes)) })
	m.joint = sync.OnceValue(func() *gram.Parzen { return sums(beside(points, targets), width+1, nil) })
	m.given = sync.OnceValue(func() *gram.Parzen { return sums(points, width, nil) })
	return nil
}

// nodeShares returns a row for each of the points that [gather] made the nodes of, with its share of each.
func nodeShares(points, nodes []float64) *data.Matrix {
	starts, index, values := []int{0}, []int32(nil), []float64(nil)
	var shares [splineNodes]float64
	for _, z := range points {
		first, _ := slices.BinarySearch(nodes, spline(z/spacing, &shares))
		for k, share := range shares {
			index, values = append(index, int32(first+k)), append(values, share)
		}
		starts = append(starts, len(values))
	}
	x, _ := data.NewSparse(len(nodes), starts, index, values) // the shape is right by construction
	return x
}

// beside returns the points, each with one more coordinate.
func beside(points, last []float64) (joined []float64) {
	for i, z := range last {
		width := len(points) / len(last)
		joined = append(append(joined, points[i*width:][:width]...), z)
	}
	return joined
}

// each visits the target's distribution, in its frame, at each row of d, from several goroutines at once.
func (m *ConditionalDensity) each(ctx context.Context, d *data.Set, visit func(i int, target *mixture)) error {
	points, err := m.inputs.queries(m.Rows, d)
	if err != nil {
		return err
	}
	return m.mixtures().Each(ctx, points, nil, func(i int, _ float64, weights []float64) { visit(i, gatheredMixture(m.centres, weights)) })
}

func (m *ConditionalDensity) value(z float64) float64 {
	return m.target.origin[0] + z*m.Settings.TargetBandwidth
}

// Predict implements [model.Model]. It gives the mean as Value, SD, and the central
// 95% as Lower and Upper. For rows with numeric targets it also gives LogDensity.
func (m *ConditionalDensity) Predict(ctx context.Context, d *data.Set, _ ...model.Extra) (*model.Prediction, error) {
	if err := cmp.Or(m.Check(), d.Check()); err != nil {
		return nil, err
	}
	n := d.Len()
	p := &model.Prediction{Rows: n, Value: make([]float64, n), SD: make([]float64, n), Lower: make([]float64, n), Upper: make([]float64, n), Coverage: 0.95}
	err := m.each(ctx, d, func(i int, target *mixture) {
		mean, sd := target.moments()
		p.Value[i], p.SD[i] = m.value(mean), sd*m.Settings.TargetBandwidth
		p.Lower[i], p.Upper[i] = m.value(target.quantile((1-p.Coverage)/2)), m.value(target.quantile((1+p.Coverage)/2))
	})
	if err == nil && d.Target != nil && d.Target.Labels == nil {
		p.LogDensity, err = m.LogDensity(ctx, d)
	}
	if err != nil {
		return nil, err
	}
	return p, nil
}

// atTargets has f replace each row's target, given in its frame. The result is NaN where the target is missing.
func (m *ConditionalDensity) atTargets(d *data.Set, f func(targets []float64) error) ([]float64, error) {
	if err := cmp.Or(m.Check(), d.Check()); err != nil {
		return nil, err
	}
	if d.Target == nil || d.Target.Labels != nil {
		return nil, data.Invalid("the rows need a numeric target to evaluate its distribution at")
	}
	values := make([]float64, d.Len())
	for i, y := range d.Target.Values {
		if z := m.target.along(0, y); math.Abs(z) > farthest {
			return nil, data.Invalid("%s: the target is more than %g bandwidths from the others", d.Place(i), farthest)
		} else if !d.Target.Missing(i) {
			values[i] = z
		}
	}
	err := f(values)
	for i := range values {
		if d.Target.Missing(i) {
			values[i] = math.NaN()
		}
	}
	return values, err
}

// LogDensity returns ln p(t|x) at each row of d and its target, however unlikely that is, or NaN for a missing one.
func (m *ConditionalDensity) LogDensity(ctx context.Context, d *data.Set) ([]float64, error) {
	return m.atTargets(d, func(logs []float64) error {
		points, err := m.inputs.queries(m.Rows, d)
		if err != nil {
			return err
		}
		logVolume := m.target.logVolume() + Gaussian.profile(1).logVolume()
		return cmp.Or(
			m.joint().Each(ctx, beside(points, logs), nil, func(i int, logSum float64, _ []float64) { logs[i] = logSum }),
			m.given().Each(ctx, points, nil, func(i int, logSum float64, _ []float64) { logs[i] = logs[i] - logSum - logVolume }))
	})
}

// CDF returns the probability, at each row of d, of a target up to its own, or NaN for a missing one.
func (m *ConditionalDensity) CDF(ctx context.Context, d *data.Set) ([]float64, error) {
	return m.atTargets(d, func(values []float64) error {
		return m.each(ctx, d, func(i int, target *mixture) { values[i] = target.cdf(values[i]) })
	})
}

// Quantiles returns the target's quantiles at the levels, for each row of d.
func (m *ConditionalDensity) Quantiles(ctx context.Context, d *data.Set, levels ...float64) ([][]float64, error) {
	return m.places(ctx, d, checkLevels(levels), func(_ int, target *mixture) []float64 {
		places := make([]float64, len(levels))
		for k, level := range levels {
			places[k] = target.quantile(level)
		}
		return places
	})
}

// Modes returns, for each row of d, the targets at which the density peaks,
// the likeliest first. It leaves out bumps that rise by less than a twentieth of the highest.
func (m *ConditionalDensity) Modes(ctx context.Context, d *data.Set) ([][]float64, error) {
	return m.places(ctx, d, nil, func(_ int, target *mixture) []float64 { return target.modes() })
}

// places returns the targets that find picks from the distribution at each row of d, unless the request was refused.
func (m *ConditionalDensity) places(ctx context.Context, d *data.Set, refused error, find func(i int, target *mixture) []float64) ([][]float64, error) {
	if err := cmp.Or(refused, m.Check(), d.Check()); err != nil {
		return nil, err
	}
	rows := make([][]float64, d.Len())
	return rows, m.each(ctx, d, func(i int, target *mixture) {
		rows[i] = find(i, target)
		for k, z := range rows[i] {
			rows[i][k] = m.value(z)
		}
	})
}

// Sample implements [model.Sampler]. It draws targets at the given rows, independently, a column for each draw.
func (m *ConditionalDensity) Sample(ctx context.Context, at *data.Set, s model.Sampling) (*data.Set, error) {
	if at.Check() != nil {
		return nil, data.Invalid("a conditional density draws targets for rows of inputs; give it those")
	}
	count, err := drawCount(ctx, s, max(1, at.Len()))
	rows, err := m.places(ctx, at, err, func(i int, target *mixture) []float64 {
		random, draws := newRandom(s.Seed, uint64(i)), make([]float64, count)
		for k := range draws {
			part, _ := slices.BinarySearch(target.before[1:len(target.centres)], random.Float64())
			draws[k] = target.centres[part] + target.widest*random.NormFloat64()
		}
		return draws
	})
	if err != nil {
		return nil, err
	}
	drawn := &data.Set{X: dense(slices.Concat(rows...), count)}
	for k := range count {
		drawn.Columns = append(drawn.Columns, data.Column{Name: fmt.Sprint("sample_", k+1), Kind: m.Rows.Target.Kind})
	}
	return drawn, nil
}
