package online

import (
	"cmp"
	"context"
	"math"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/simd"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/model"
)

// Alarm flags rows that are unlike the recent ones, and sets itself up from the
// rows alone. A row's score is the log of its mean kernel with a sample of those,
// less a threshold. The columns' scales, their ties and the kernel's width are learned
// again whenever they have moved, and the threshold is a quantile of recent
// scores, steered so that the share of alarms keeps to FalseAlarm.
//
// The latest twentieth of the memory is left out of the sample. So a lasting
// change raises alarms for about that many rows, and is then the new normal.
type Alarm struct {
	// FalseAlarm is the share of rows to flag when nothing is wrong. It defaults to 0.01.
	FalseAlarm float64 `json:"false_alarm,omitempty"`
	// Memory is the number of rows that count as recent. It defaults to twice the budget.
	Memory int `json:"memory,omitempty"`
	// Budget is how many of them are kept. It defaults to 500, or to a smaller Memory.
	Budget int `json:"budget,omitempty"`
}

const (
	// AlarmWarmup is the number of rows that an alarm takes in before it answers.
	AlarmWarmup = 100
	leastBudget = 20
	maxMemory   = 1 << 30
	// lagShare is the memory over the part of it that is too fresh to count.
	lagShare = 20
)

// Task implements [model.Estimator].
func (Alarm) Task() model.Task { return model.Novelty }

// Check implements [Estimator].
func (a Alarm) Check() error {
	if a.FalseAlarm != 0 && !(a.FalseAlarm >= 1e-6 && a.FalseAlarm < 0.5) {
		return data.Invalid("alarm: false_alarm is %v; it must be a share from 0.000001 to below 0.5", a.FalseAlarm)
	}
	if least := max(leastBudget, a.Budget); a.Memory != 0 && (a.Memory < least || a.Memory > maxMemory) {
		return data.Invalid("alarm: memory is %d; it must be from %d to %d", a.Memory, least, maxMemory)
	}
	return checkBudget("alarm", a.Budget, leastBudget)
}

// Start implements [Estimator].
func (a Alarm) Start(sample *data.Set) (Learner, error) { return learner(a.start(sample)) }

func (a Alarm) start(d *data.Set) (*watcher, error) {
	d, err := usableRows(a, d)
	if err != nil {
		return nil, err
	}
	a.FalseAlarm, a.Budget = cmp.Or(a.FalseAlarm, 0.01), cmp.Or(a.Budget, min(500, cmp.Or(a.Memory, 500)))
	a.Memory = cmp.Or(a.Memory, 2*a.Budget)
	w := &watcher{Alarm: a, Vigil: Vigil{Sample: sampleOf(d)}}
	if w.kernel, err = kernel.Resolve(kernel.RBF{Gamma: 1}, d); err != nil { // a stand-in until the first row
		return nil, err
	}
	w.ring, err = newRing(w.kernel, w.Sample, d.Slice(0, 0), a.Budget, 0)
	return w, err
}

// Fit passes once over d, in order. The model knows the last rows.
func (a Alarm) Fit(ctx context.Context, d *data.Set) (*Watch, error) {
	d, err := usableRows(a, d)
	if err != nil {
		return nil, err
	}
	w, err := a.start(d)
	if err == nil {
		err = Pass(ctx, w, d)
	}
	if err == nil && w.Seen < w.Memory {
		err = w.calibrate(true)
	}
	if err != nil {
		return nil, err
	}
	return w.watch(), nil
}

// Train implements [model.Estimator].
func (a Alarm) Train(ctx context.Context, d *data.Set) (model.Model, error) {
	return model.Trained(a.Fit(ctx, d))
}

// A Vigil is what an [Alarm] has learned, beside its rows and its kernel.
type Vigil struct {
	// Sample holds a few of the first rows, by which a learner lays out its memory.
	Sample *data.Set `json:"sample"`
	// Seen counts the rows that were learned from, Kept those that entered the sample, and Alarms those that were flagged.
	Seen      int       `json:"seen"`
	Kept      int       `json:"kept"`
	Alarms    int       `json:"alarms"`
	Threshold Threshold `json:"threshold"`
}

// A watcher is the learner of [Alarm].
type watcher struct {
	Alarm
	Vigil
	kernel kernel.Kernel
	ring   *ring
	ones   []float64
}

// Learn implements [Learner].
func (w *watcher) Learn(ctx context.Context, d *data.Set) ([]Answer, error) {
	return each(ctx, w.Sample.Schema(), d, w.step)
}

func (w *watcher) step(d *data.Set, i int) (a Answer, _ error) {
	weight := d.Weight(i)
	if weight != 0 && weight != 1 {
		return a, data.Invalid("%s: the weight is %v, and an alarm counts each row once", d.Place(i), weight)
	}
	if err := w.ring.Load(d, i); err != nil {
		return a, err
	}
	density := w.logDensity(w.ring.next-w.lag(), w.lag())
	if score := density - w.Threshold.Level; w.Seen >= AlarmWarmup {
		a = Answer{Ready: true, Score: score, Novel: score < 0}
	}
	if weight == 0 {
		return a, nil
	}
	if a.Ready {
		w.Threshold.observe(density, w.FalseAlarm, 2*w.Memory/lagShare)
	}
	if a.Novel {
		w.Alarms++
	}
	if w.Seen++; w.keeps() {
		w.ring.keep(d, i)
		w.Kept++
	}
	// The sample changes fast while it fills, and after that only with the stream.
	if growing := w.Seen == AlarmWarmup || w.Seen&(w.Seen-1) == 0 && w.Seen < 2*w.Memory; growing || w.Seen%w.Memory == 0 {
		return a, w.calibrate(growing)
	}
	return a, nil
}

// keeps reports whether the latest row enters the sample. Multiples of the
// golden ratio spread the choices evenly, without falling in step with any cycle in the rows.
func (w *watcher) keeps() bool {
	const golden = 0x9e3779b97f4a7c15
	return w.Seen <= w.Budget || uint64(w.Seen)*golden/(math.MaxUint64/uint64(w.Memory)) <= uint64(w.Budget-1)
}

// lag returns the number of the latest slots that do not count yet.
func (w *watcher) lag() int { return min(w.Budget/lagShare, w.ring.Len()/4) }

// leastDensity stands for all densities below it.
const leastDensity = 1e-280

// logDensity returns the log of the loaded row's mean kernel with the kept rows, but for some slots from first on, around the ring.
func (w *watcher) logDensity(first, skipped int) float64 {
	values := w.ring.Values()
	n := len(values)
	for len(w.ones) < n {
		w.ones = append(w.ones, 1)
	}
	if skipped > 0 {
		first = (first + n) % n
		clear(values[first:min(n, first+skipped)])
		clear(values[:max(0, first+skipped-n)])
	}
	return logOf(simd.Dot(values, w.ones) / float64(max(1, n-skipped)))
}

func logOf(density float64) float64 {
	if !(density > leastDensity) {
		density = leastDensity
	}
	return math.Log(density)
}
