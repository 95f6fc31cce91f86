package smooth

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/gram"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/model"
)

// A Density is a fitted [KDE]. It must not be changed or copied after its first use.
type Density struct {
	// Settings has the Bandwidth or the Covariance that was used.
	Settings KDE       `json:"settings"`
	Rows     *data.Set `json:"rows"`
	// Stretch multiplies each row's bandwidth, in an adaptive estimate.
	Stretch []float64 `json:"stretch,omitempty"`

	once    sync.Once
	err     error
	frame   *frame
	profile profile
	walls   walls
	// Each of these is built when it is first needed. The lattice may be nil.
	lattice  func() *lattice
	extremes func() (least, most []float64)
	sums     func() (*gram.Parzen, error)
	line     func() (*mixture, error)
	// weights are the rows', over the volumes of their windows. logScale turns their mean window into a density.
	weights  []float64
	logScale float64
}

// Estimator implements [model.Model].
func (m *Density) Estimator() model.Estimator { return m.Settings }

// Summary implements [model.Model].
func (m *Density) Summary() model.Summary { return summaryOf(m.Rows) }

// Check implements [model.Checker].
func (m *Density) Check() error {
	m.once.Do(func() { m.err = m.prepare() })
	return m.err
}

func (m *Density) prepare() (err error) {
	k := m.Settings
	if err := cmp.Or(checkKept(m.Rows, k.Task()), k.Window.check()); err != nil {
		return err
	}
	if k.Adaptive != (len(m.Stretch) > 0) || k.Adaptive && (len(m.Stretch) != m.Rows.Len() || !(slices.Min(m.Stretch) > leastStretch && slices.Max(m.Stretch) <= mostStretch)) {
		return data.Invalid("an adaptive density needs a positive stretch for each row")
	}
	if len(k.Covariance) > 0 {
		m.frame, err = newFullFrame(m.Rows.X, k.Covariance)
	} else if m.frame, err = newFrame(m.Rows.X, k.Bandwidth); err == nil && !simd.Finite(k.Bandwidth) {
		err = data.Invalid("kde: a bandwidth must be finite")
	}
	if err != nil {
		return err
	}
	m.profile, m.weights = k.Window.profile(m.frame.width()), m.Rows.Weights
	m.logScale = -m.frame.logVolume() - m.profile.logVolume()
	m.lattice, m.sums, m.line = func() *lattice { return nil }, sync.OnceValues(m.newSums), sync.OnceValues(m.newLine)
	m.extremes = sync.OnceValues(m.Rows.X.Extremes)
	if m.profile.isGaussian() {
		m.logScale += m.discreteScale()
	}
	m.pinConstants()
	widest := 1.0
	if k.Adaptive {
		widest = slices.Max(m.Stretch)
		m.weighByVolume()
	} else if m.profile.isGaussian() && m.frame.width() <= 2 && m.Rows.Len() >= latticeRows {
		m.lattice = sync.OnceValue(m.newLattice)
	}
	m.walls, err = newWalls(m.frame, k.Lower, k.Upper, func(drop float64) float64 { return m.profile.reach(drop) * widest })
	return err
}

// discreteScale makes each Gaussian sum to 1 over the two values of a category's 0/1 column, in place
// of integrating to 1 along it. The density is then a probability in the categories, and has no unit there.
func (m *Density) discreteScale() (log float64) {
	for j, h := range m.frame.bandwidth {
		if isCategory(m.Rows.Columns, j) && m.frame.upright(j) {
			log += math.Log(h*math.Sqrt(2*math.Pi)) - math.Log1p(math.Exp(-0.5/(h*h)))
		}
	}
	return log
}

// pinConstants makes a probability of the density in each constant column that has its stand-in for a
// bandwidth. Such a column then adds nothing to a log density while it stays, whatever its units.
func (m *Density) pinConstants() {
	for j, h := range m.frame.bandwidth {
		moves := math.Abs(m.frame.along(j, m.Rows.X.Row(0).At(j))) > 1.0/pointSpreads // which clears most columns at once
		if moves || h != pointWidth(m.Rows, j) || isCategory(m.Rows.Columns, j) {
			continue
		}
		if least, most := m.extremes(); least[j] == most[j] {
			m.frame.pinned = append(m.frame.pinned, j)
			m.logScale += math.Log(h * math.Sqrt(2*math.Pi))
		}
	}
}

func (m *Density) weighByVolume() {
	m.weights = make([]float64, len(m.Stretch))
	for i, s := range m.Stretch {
		m.weights[i] = m.Rows.Weight(i) * math.Pow(s, -m.profile.dimensions)
	}
	total, _ := sampleSize(m.Rows.Weights, m.Rows.Len())
	m.logScale += math.Log(floats.Sum(m.weights) / total)
}

func (m *Density) newLattice() *lattice {
	c := cloud{x: m.Rows.X, weights: m.Rows.Weights, origin: m.frame.origin, factor: m.frame.factor}
	if c.x.Flat() != nil && m.frame.root == nil {
		c.least, c.most = m.extremes()
		return newLattice(c)
	}
	points, err := m.frame.points(m.Rows)
	if err != nil {
		return nil // the exact sums report it
	}
	width := m.frame.width()
	c.x, c.origin, c.factor = dense(points, width), make([]float64, width), []float64{1, 1}
	c.least, c.most = c.x.Extremes()
	return newLattice(c)
}

func (m *Density) newSums() (*gram.Parzen, error) {
	points, err := m.frame.points(m.Rows)
	if err != nil {
		return nil, err
	}
	w := gram.Windows{Shape: m.profile, Points: points, Width: m.frame.width(), Weights: m.weights}
	for _, s := range m.Stretch {
		w.Sharpness = append(w.Sharpness, 1/(s*s))
	}
	return gram.NewParzen(w), nil
}

// Predict implements [model.Model]. It gives LogDensity.
func (m *Density) Predict(ctx context.Context, d *data.Set, _ ...model.Extra) (*model.Prediction, error) {
	return densityPrediction(m.LogDensity(ctx, d))
}

func densityPrediction(logs []float64, err error) (*model.Prediction, error) {
	if err != nil {
		return nil, err
	}
	return &model.Prediction{Rows: len(logs), LogDensity: logs}, nil
}

// LogDensity returns the natural logarithm of the density at each row of d, within
// 1e-6 however far out the row is. It is −∞ only where the density is 0: beyond a
// bound, or beyond the end of every window.
func (m *Density) LogDensity(ctx context.Context, d *data.Set) ([]float64, error) {
	return m.logDensity(ctx, d, false)
}

// logDensity, when rough, is accurate only as a share of the highest density.
func (m *Density) logDensity(ctx context.Context, d *data.Set, rough bool) ([]float64, error) {
	if err := m.Check(); err != nil {
		return nil, err
	}
	points, err := m.frame.queries(m.Rows, d)
	if err != nil {
		return nil, err
	}
	logs, err := m.walls.logSums(points, func(points []float64) ([]float64, error) { return m.logSums(ctx, points, rough) })
	floats.AddConst(m.logScale, logs)
	return logs, err
}

// logSums returns the logarithm of the mean window at each point: from the lattice where that is good enough, and otherwise from the rows.
func (m *Density) logSums(ctx context.Context, points []float64, rough bool) ([]float64, error) {
	width := m.frame.width()
	logs, left := make([]float64, len(points)/width), []int(nil)
	if l := m.lattice(); l == nil {
		left = data.Positions[int](0, len(logs))
	} else {
		points, left = l.logSums(logs, points, rough)
	}
	if len(left) == 0 {
		return logs, ctx.Err()
	}
	sums, err := m.sums()
	if err != nil {
		return nil, err
	}
	return logs, sums.Each(ctx, points, nil, func(k int, logSum float64, _ []float64) { logs[left[k]] = logSum })
}

// Sample implements [model.Sampler]: it draws training rows, and moves each by a draw from its window.
func (m *Density) Sample(ctx context.Context, at *data.Set, s model.Sampling) (*data.Set, error) {
	if err := m.Check(); err != nil {
		return nil, err
	}
	move := make([]float64, m.frame.width())
	return drawRows(ctx, at, s, m.Rows.Schema(), m.Rows.Len(), m.Rows.Weight, func(random *rand.Rand, i int, x []float64) {
		if m.profile.draw(random, move); m.Settings.Adaptive {
			floats.Scale(m.Stretch[i], move)
		}
		m.frame.unscale(move)
		floats.AddTo(x, m.Rows.X.Row(i).Dense(x), move)
		m.walls.fold(x)
	})
}
