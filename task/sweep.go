package task

import (
	"context"
	"slices"
	"sync"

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

// taskWork is the rows² × values in a row × candidates that keep a core busy for about a
// second in an SVM, beside which the milliseconds that a task costs do not count.
const taskWork = 1e11

func sweep(ctx context.Context, s model.Sweep) error {
	stored, err := Put(ctx, Pack(s.Data))
	if err != nil {
		return err
	}
	w := trials{Data: stored, Candidates: s.Candidates, Splits: s.Splits, Extras: s.Extras, Family: families(s.Candidates), Bytes: s.Room()}
	count := slices.Max(w.Family) + 1
	units := count * len(s.Splits)
	w.Units = min(units, max(1, int(taskWork/unitWork(s, count))))
	return Each(ctx, "cross-validating", w, (units+w.Units-1)/w.Units, func(_ int, done []trial) error {
		for _, t := range done {
			s.Report(model.Trial{Candidate: t.Candidate, Split: t.Split, Steps: t.Steps, Prediction: t.Prediction, Err: t.Failure.Err()})
		}
		return nil
	})
}

// unitWork estimates the work of one family on one split.
func unitWork(s model.Sweep, families int) float64 {
	const perEntry = 100 // what the kernel's function and the solver add to the columns
	rows, columns := float64(len(s.Splits[0].Train)), float64(s.Data.X.Stored())/float64(max(1, s.Data.Len()))
	return 1 + rows*rows*(columns+perEntry)*float64(len(s.Candidates))/float64(families)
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
