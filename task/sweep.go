package task

import (
	"context"
	"slices"
	"sync"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/model"
)

func init() { Register[trials]() }

// trials is a [model.Sweep] in parts. Each task is given the whole sweep, and
// so encodes the rows as an undivided one would, and gives the same bits.
type trials struct {
	Data       Ref[Rows]
	Candidates []model.Estimator
	Splits     []model.Split
	Extras     []model.Extra
	// Family numbers each candidate's: those that start from each other's solutions have the same.
	Family []int
	// Units is how many a task takes of the pairs of a family and a split.
	Units int
	Bytes int64
}

func (w trials) Room() int64 { return w.Bytes }

type trial struct {
	Candidate, Split, Steps int
	Prediction              *model.Prediction
	Failure                 *Failure
}

func (w trials) Do(ctx context.Context, k int) ([]trial, error) {
	d, err := Load(ctx, w.Data)
	if err != nil {
		return nil, err
	}
	var (
		done  []trial
		mutex sync.Mutex
	)
	err = model.Sweep{
		Data: d, Candidates: w.Candidates, Splits: w.Splits, Extras: w.Extras,
		Wanted: func(candidate, split int) bool { return (w.Family[candidate]*len(w.Splits)+split)/w.Units == k },
		Report: func(t model.Trial) {
			mutex.Lock()
			defer mutex.Unlock()
			done = append(done, trial{t.Candidate, t.Split, t.Steps, t.Prediction, FailureOf(t.Err)})
		},
	}.Run(ctx)
	return done, err
}

// Effort estimates the seconds that one core takes for an SVM on some of the rows of d. Work
// is cut into tasks of about 1, beside which the milliseconds that a task costs do not count.
func Effort(d *data.Set, rows int) float64 {
	const perEntry, perSecond = 100, 2e11 // what the kernel's function and the solver add to the columns
	columns := float64(d.X.Stored()) / float64(max(1, d.Len()))
	return float64(rows) * float64(rows) * (columns + perEntry) / perSecond
}

func sweep(ctx context.Context, s model.Sweep) error {
	stored, err := Put(ctx, Pack(s.Data))
	if err != nil {
		return err
	}
	w := trials{Data: stored, Candidates: s.Candidates, Splits: s.Splits, Extras: s.Extras, Family: families(s.Candidates), Bytes: s.Room()}
	count := slices.Max(w.Family) + 1
	units := count * len(s.Splits)
	w.Units = max(1, int(float64(count)/sweepEffort(s)))
	return Each(ctx, "cross-validating", w, (units+w.Units-1)/w.Units, func(_ int, done []trial) error {
		for _, t := range done {
			s.Report(model.Trial{Candidate: t.Candidate, Split: t.Split, Steps: t.Steps, Prediction: t.Prediction, Err: t.Failure.Err()})
		}
		return nil
	})
}

// sweepEffort is [Effort] for all the candidates on one split.
func sweepEffort(s model.Sweep) (effort float64) {
	// The others share nothing between fits, so they lose nothing by small tasks. Most also take far longer than an SVM.
	const leastEffort, others = 0.005, 50
	for _, e := range s.Candidates {
		one := leastEffort + Effort(s.Data, len(s.Splits[0].Train))
		if !model.Akin(e, e) {
			one *= others
		}
		effort += one
	}
	return effort
}

func families(candidates []model.Estimator) []int {
	var founders []model.Estimator
	family := make([]int, len(candidates))
	for c, e := range candidates {
		if family[c] = slices.IndexFunc(founders, func(founder model.Estimator) bool { return model.Akin(founder, e) }); family[c] < 0 {
			family[c], founders = len(founders), append(founders, e)
		}
	}
	return family
}
