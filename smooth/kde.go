package smooth

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
)

// KDE is the kernel density estimator of Rosenblatt (1956) and Parzen (1962):
// the mean of a window around each row. The model keeps the rows. A prediction
// costs a pass over them, or far less with up to three columns.
type KDE struct {
	// Bandwidth has one value for all columns, or one for each.
	Bandwidth []float64 `json:"bandwidth,omitempty"`
	Window    Window    `json:"window,omitempty"`
	// Rule computes a bandwidth that is left out. It defaults to Silverman, and the
	// window then leans along any columns that closely follow others (see [kernel.FindTies]).
	Rule Rule `json:"rule,omitempty"`
	// Adjust multiplies the bandwidth. It is the field to search with tune.Auto.
	Adjust float64 `json:"adjust,omitempty"`
	// Full lets the window lean as the data does: Rule is applied to decorrelated columns.
	Full bool `json:"full,omitempty"`
	// Covariance, in place of Bandwidth, is that of the window, row after row.
	Covariance []float64 `json:"covariance,omitempty"`
	// Adaptive widens each row's window as the density there is low (Abramson, 1982).
	Adaptive bool `json:"adaptive,omitempty"`
	// Lower and Upper are known bounds, for all columns or for each, and may be infinite. Windows are reflected at them.
	Lower []float64 `json:"lower,omitempty"`
	Upper []float64 `json:"upper,omitempty"`
}

// Task implements [model.Estimator].
func (KDE) Task() model.Task { return model.Density }

// Train implements [model.Estimator].
func (k KDE) Train(ctx context.Context, d *data.Set) (model.Model, error) {
	return model.Trained(k.Fit(ctx, d))
}

// Range implements tune.Ranger.
func (KDE) Range(field string) []float64 { return adjustments(field) }

// Fit estimates the density of the rows of d.
func (k KDE) Fit(ctx context.Context, d *data.Set) (*Density, error) {
	d, err := trainingRows(ctx, d, k.Task())
	if err != nil {
		return nil, err
	}
	if err := checkInside(d, k.Lower, k.Upper); err != nil {
		return nil, err
	}
	free := k.Rule == "" && !k.Full && len(k.Bandwidth)+len(k.Covariance)+len(k.Lower)+len(k.Upper) == 0
	if k, err = k.resolve(ctx, d); err != nil {
		return nil, err
	}
	if k, err = k.withoutZeros(d); err != nil {
		return nil, err
	}
	if free && !d.Prepared {
		k = k.alongTies(d)
	}
	m := &Density{Settings: k, Rows: kept(d)}
	if k.Adaptive {
		if m.Stretch, err = k.stretch(ctx, d); err != nil {
			return nil, err
		}
	}
	if err := m.Check(); err != nil {
		return nil, err
	}
	return m, nil
}

// resolve returns the settings with their Bandwidth or Covariance, and without the means to them.
func (k KDE) resolve(ctx context.Context, d *data.Set) (_ KDE, err error) {
	c := choice{k.Bandwidth, k.Rule, k.Adjust}
	switch written := len(k.Covariance) > 0; {
	case written && (k.Full || k.Rule != "" || len(k.Bandwidth) > 0), k.Full && len(k.Bandwidth) > 0:
		err = data.Invalid("kde: bandwidth, covariance and full each set the window's shape; give one of them")
	case written:
		k.Covariance, err = scaled(k.Covariance, cmp.Or(k.Adjust*k.Adjust, 1)), c.check()
	case k.Full:
		k.Covariance, err = leaning(ctx, d, c)
	default:
		k.Bandwidth, err = c.bandwidth(ctx, d, likelihood{})
	}
	k.Rule, k.Adjust, k.Full = "", 0, false
	return k, err
}

// withoutZeros gives a width to the constant columns of d, unless all are.
func (k KDE) withoutZeros(d *data.Set) (KDE, error) {
	if len(k.Bandwidth) > 0 && slices.Max(k.Bandwidth) == 0 {
		return k, errNoSpread(d, "a bandwidth")
	}
	replaceZeros(k.Bandwidth, func(j int) float64 { return pointWidth(d, j) })
	return k, nil
}

// alongTies turns the Bandwidth into a Covariance, if some columns closely follow others. The window is
// multiplied by a thin one across each tie, so that a row which breaks the tie has a low density.
func (k KDE) alongTies(d *data.Set) KDE {
	ties, h, width := kernel.FindTies(d), k.Bandwidth, d.X.Width()
	if ties == nil {
		return k
	}
	precision := mat.NewSymDense(width, nil) // in bandwidths
	for j := range width {
		precision.SetSym(j, j, 1)
	}
	for t := range ties.Len() {
		tie, across := ties.Row(t), make([]float64, width)
		j := tie.Reach() - 1
		tie.AddTo(across, columnOf(d, j).spread()/h[j])
		precision.SymRankOne(precision, 1, mat.NewVecDense(width, floats.MulTo(across, across, h)))
	}
	var factors mat.Cholesky
	var inverse mat.SymDense
	if !factors.Factorize(precision) || factors.InverseTo(&inverse) != nil {
		return k
	}
	covariance := make([]float64, width*width)
	for at := range covariance {
		i, j := at/width, at%width
		covariance[at] = h[i] * h[j] * inverse.At(i, j)
	}
	if _, err := newFullFrame(d.X, covariance); err == nil {
		k.Bandwidth, k.Covariance = nil, covariance
	}
	return k
}

// leaning returns the covariance of a window that has the chosen bandwidths where the columns are decorrelated.
func leaning(ctx context.Context, d *data.Set, c choice) ([]float64, error) {
	width := d.X.Width()
	if err := checkMemory(ctx, 4*width, width); err != nil {
		return nil, err
	}
	mean, _ := d.X.Moments(d.Weights)
	covariance, move := make([]float64, width*width), make([]float64, width)
	for i := 0; i < d.Len() && ctx.Err() == nil; i++ {
		addOuter(covariance, floats.SubTo(move, d.X.Row(i).Dense(move), mean), d.Weight(i))
	}
	f, err := newFullFrame(d.X, covariance)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), data.Invalid("kde: some columns are constant or follow from the others, so the rows have no density; drop those, or leave out full"))
	}
	points, err := f.points(d)
	if err != nil {
		return nil, err
	}
	bandwidth, err := c.bandwidth(ctx, d.WithX(dense(points, width), d.Columns), likelihood{})
	clear(covariance)
	for j, h := range bandwidth {
		clear(move)
		move[j] = h
		f.unscale(move)
		addOuter(covariance, move, 1)
	}
	return covariance, err
}

func addOuter(matrix, x []float64, weight float64) {
	for j, v := range x {
		floats.AddScaled(matrix[j*len(x):][:len(x)], weight*v, x)
	}
}

// stretch returns for each row a power of how far a first estimate there falls short of its
// geometric mean: Abramson's ½ or, from three columns on, 1/d (Breiman, Meisel and Purcell, 1977).
func (k KDE) stretch(ctx context.Context, d *data.Set) ([]float64, error) {
	k.Adaptive = false
	logs, err := (&Density{Settings: k, Rows: bare(d)}).LogDensity(ctx, d)
	if err != nil {
		return nil, err
	}
	total, _ := sampleSize(d.Weights, d.Len())
	mean, power := 0.0, 1/max(2, float64(d.X.Width()))
	for i, l := range logs {
		mean += d.Weight(i) / total * l
	}
	for i, l := range logs {
		logs[i] = min(math.Exp(power*(mean-l)), mostStretch)
	}
	return logs, nil
}

// mostStretch is reached only by a row of next to no weight.
const mostStretch = 1e4

// leastStretch is reached only in a damaged file. Distances over less would overflow.
const leastStretch = 1e-150
