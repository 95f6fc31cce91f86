package online

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/gram"
	"github.com/kernfit/kernfit/kernel"
)

// likeness is the alarm's kernel, (1 + ‖x − y‖²/8·Reach²)⁻⁸: a rational quadratic
// that needs no logarithm. It is near a Gaussian, but its tail does not underflow,
// so even the farthest rows of heavy-tailed noise keep an order and have a quantile.
type likeness struct {
	Reach float64 `json:"reach"`
}

func (k likeness) Eval(x, y data.Row) float64 { return k.Form().Eval(x, y) }

func (k likeness) Form() kernel.Form {
	const degree = 8
	spread := kernel.Affine{Scale: 1 / (degree * k.Reach * k.Reach), Offset: 1}
	return kernel.Form{Of: kernel.SquaredDistance, Steps: []kernel.Step{spread, kernel.Power{Degree: -degree}}}
}

// staleFactor is how far a column's reach, in its own units, may move before
// the kernel is replaced. Replacing it costs the history of the threshold.
const staleFactor = 1.5

// calibrate learns the kernel from the kept rows. If that has changed, or anyway
// if forced, it starts the threshold anew from each of them against the others.
func (w *watcher) calibrate(force bool) error {
	rows := w.ring.set(w.Sample)
	k, err := kernelFor(rows.Trimmed())
	if old, ok := w.kernel.(kernel.Rescale); err != nil || ok && !force && !stale(old, k, rows) {
		return err
	}
	r, err := newRing(k, w.Sample, rows, w.Budget, w.ring.next)
	if err != nil {
		return err
	}
	w.kernel, w.ring = k, r
	w.Threshold.Recent, w.Threshold.Count = w.Threshold.Recent[:0], 0
	const mostSeeds = 1000 // so that the work does not grow with the square of the budget
	for k := range min(r.Len(), mostSeeds) {
		slot, near := (r.next+k*max(r.Len(), mostSeeds)/mostSeeds)%r.Len(), w.lag()/2
		if err := r.Load(rows, slot); err != nil {
			return err
		}
		w.Threshold.remember(w.logDensity(slot-near, 2*near+1), w.FalseAlarm)
	}
	w.Threshold.update(w.FalseAlarm)
	return nil
}

// stale reports whether the reach along some column, or away from a tie, is not what it was.
func stale(old, fresh kernel.Rescale, rows *data.Set) bool {
	oldTies, oldReach := shapeOf(old)
	ties, reach := shapeOf(fresh)
	near := func(before, now float64) bool {
		return max(before/oldReach, now/reach) <= staleFactor*min(before/oldReach, now/reach)
	}
	if len(old.Factor) < len(fresh.Factor) || !slices.EqualFunc(old.Factor[:len(fresh.Factor)], fresh.Factor, near) {
		return true
	}
	return tightened(oldTies, ties) || oldTies.Ties != nil && loosened(oldTies.Ties, rows.X.Affine(old.Origin, old.Factor))
}

// tightened reports whether some fresh tie shows a breach twice as well as the old ones do,
// and as one would that is only just a tie, and so comes and goes.
func tightened(old, fresh kernel.Untie) bool {
	const justTied = 2 // how far such a tie stretches a move across it
	for t := 0; fresh.Ties != nil && t < fresh.Ties.Len(); t++ {
		across := fresh.Ties.Row(t)
		size := func(k kernel.Untie) float64 { return floats.Norm(k.Apply(across, new(data.Vector)).Values, 2) }
		if size(fresh) > 2*max(size(old), justTied*floats.Norm(across.Values, 2)) {
			return true
		}
	}
	return false
}

// loosened reports whether the rescaled rows stray from some tie twice as far as they did. A few faults do not count.
func loosened(ties, x *data.Matrix) bool {
	const mostQuartileGap = 2 // it starts at about 1
	strays, buffer := make([]float64, x.Len()), make([]float64, ties.Width())
	for t := range ties.Len() {
		for i := range strays {
			strays[i] = ties.RowDot(t, x.Row(i).Dense(buffer))
		}
		if slices.Sort(strays); strays[3*len(strays)/4]-strays[len(strays)/4] > mostQuartileGap {
			return true
		}
	}
	return false
}

// shapeOf takes apart what kernelFor has made.
func shapeOf(k kernel.Rescale) (ties kernel.Untie, reach float64) {
	ties, _ = k.Kernel.(kernel.Untie)
	shape, _ := ties.Kernel.(likeness)
	return ties, shape.Reach
}

func kernelFor(rows *data.Set) (kernel.Rescale, error) {
	k, err := scalesOf(rows)
	if err != nil {
		return k, err
	}
	ties := kernel.Untie{Kernel: k.Kernel}
	if !rows.Prepared {
		ties.Ties = kernel.FindTies(rows.WithX(rows.X.Affine(k.Origin, k.Factor), rows.Columns))
	}
	reach, err := neighbourhood(k.WithInner(ties), rows)
	k.Kernel = ties.WithInner(likeness{kernel.Tidy(math.Sqrt(reach))})
	return k, err
}

// scalesOf returns the squared distance between rows that are freed of their
// units. Wild rows have no say in those: one glitch must not hide all smaller ones.
func scalesOf(rows *data.Set) (k kernel.Rescale, _ error) {
	const rounds = 3
	distance := kernel.Form{Of: kernel.SquaredDistance}
	if width := rows.X.Width(); rows.Prepared {
		return kernel.Rescale{Kernel: distance, Origin: make([]float64, width), Factor: slices.Repeat([]float64{1}, width)}, nil
	}
	for range rounds {
		resolved, err := kernel.Rescale{Kernel: distance}.Resolve(rows)
		if err != nil {
			return k, err
		}
		k = resolved.(kernel.Rescale)
		tame := k.TameRows(rows)
		if len(tame) == rows.Len() || 10*len(tame) < 9*rows.Len() {
			break
		}
		rows = rows.Subset(tame)
	}
	if rows.Numbering != data.Fixed {
		softenUnused(k.Factor)
	}
	return k, nil
}

// softenUnused gives the columns that were always 0 the median factor of the
// others. In sparse rows, such as texts, a new column is no alarm by itself.
func softenUnused(factors []float64) {
	unused := func(factor float64) bool { return factor == 1/kernel.ConstantSpread(0) }
	used := slices.DeleteFunc(slices.Clone(factors), unused)
	slices.Sort(used)
	for j, factor := range factors {
		if unused(factor) && len(used) > 0 {
			factors[j] = used[len(used)/2]
		}
	}
}

// neighbourhood returns the usual squared distance within which a row has √n of
// the n others. Copies of the row are not counted, so it is never 0.
func neighbourhood(distance kernel.Kernel, rows *data.Set) (float64, error) {
	const probes = 15
	panels, err := gram.NewPanels(distance, rows)
	if err != nil {
		return 0, err
	}
	probe, neighbours := panels.NewProbe(), int(math.Sqrt(float64(rows.Len())))
	var reaches, nearest []float64
	for i := 0; i < rows.Len(); i += 1 + rows.Len()/probes {
		if err := probe.Load(rows, i); err != nil {
			return 0, err
		}
		nearest = nearest[:0]
		for _, d := range probe.Values() {
			if d > 0 && d < largest && (len(nearest) < neighbours || d < nearest[neighbours-1]) {
				at, _ := slices.BinarySearch(nearest, d)
				nearest = slices.Insert(nearest[:min(len(nearest), neighbours-1)], at, d)
			}
		}
		if len(nearest) > 0 {
			reaches = append(reaches, nearest[len(nearest)-1])
		}
	}
	if len(reaches) == 0 {
		return 1, nil
	}
	slices.Sort(reaches)
	return reaches[len(reaches)/2], nil
}
