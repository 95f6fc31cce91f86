package model

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/internal/par"
	"github.com/kernfit/kernfit/job"
)

// A Split names the rows to fit on and the rows to predict.
type Split struct{ Train, Test []int }

// A Trial is the outcome of fitting one candidate on one split.
type Trial struct {
	// Candidate and Split are positions in the lists of the [Sweep].
	Candidate, Split int
	// Prediction covers the split's test rows, with the classes of its training rows.
	// It is nil when the fit failed with Err.
	Prediction *Prediction
	Err        error
	// Steps counts those of the fit's solver, if it has one. It tells slow settings from quick ones.
	Steps int
}

// Finish fills in the trial from its fitted model and its test rows.
func (t *Trial) Finish(ctx context.Context, m Model, test *data.Set, extras ...Extra) {
	if optimum := m.Summary().Optimum; optimum != nil {
		t.Steps = optimum.Steps
	}
	t.Prediction, t.Err = m.Predict(ctx, test, extras...)
}

// A Sweep asks for every candidate to be tried on every split of Data.
type Sweep struct {
	Data       *data.Set
	Candidates []Estimator
	Splits     []Split
	Extras     []Extra
	// Wanted, if set, picks the trials to report. The others run elsewhere, and are
	// listed so that each trial rounds as it would in their company.
	Wanted func(candidate, split int) bool
	// Report is called once per trial, in any order, from several goroutines at once.
	Report func(Trial)
}

// A Sweeper is an estimator that shares work between related fits.
type Sweeper interface {
	Estimator
	// Sweep runs the trials, whose candidates all have the receiver's type. They
	// agree with separate fits within the solver's tolerance. It fails only
	// when it cannot go on; a fit that fails is reported in its Trial.
	Sweep(ctx context.Context, s Sweep) error
}

// Run runs every trial. Candidates of one type go together to their [Sweeper],
// or else are fitted one by one. A classifier whose training rows hold a single
// class is not fitted: it predicts that class, with probability 1. The fits
// give no progress and no notices.
func (s Sweep) Run(ctx context.Context) error {
	if err := s.Data.Check(); err != nil {
		return err
	}
	if slices.Contains(s.Candidates, nil) {
		return data.Invalid("a candidate is nil")
	}
	ctx = job.Quiet(ctx)
	if run := delegate(ctx, s); run != nil {
		return run(ctx, s)
	}
	for _, group := range s.groups() {
		if err := s.runGroup(ctx, group); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// Wants reports whether a trial is to be run.
func (s Sweep) Wants(candidate, split int) bool { return s.Wanted == nil || s.Wanted(candidate, split) }

// Part returns a sweep over the candidates and the splits at some positions, which reports to s.
func (s Sweep) Part(candidates, splits []int) Sweep {
	part := Sweep{Data: s.Data, Extras: s.Extras}
	for _, c := range candidates {
		part.Candidates = append(part.Candidates, s.Candidates[c])
	}
	for _, k := range splits {
		part.Splits = append(part.Splits, s.Splits[k])
	}
	part.Wanted = func(candidate, split int) bool { return s.Wants(candidates[candidate], splits[split]) }
	part.Report = func(t Trial) {
		if t.Candidate, t.Split = candidates[t.Candidate], splits[t.Split]; s.Wants(t.Candidate, t.Split) {
			s.Report(t)
		}
	}
	return part
}

// Predictions tries one estimator on every split, in place of Candidates and
// Report, and calls step as each ends. If fits fail, it returns the first one's
// error along with the predictions, which are nil for those splits.
func (s Sweep) Predictions(ctx context.Context, e Estimator, step func()) ([]*Prediction, error) {
	predictions, failures := make([]*Prediction, len(s.Splits)), make([]error, len(s.Splits))
	s.Candidates = []Estimator{e}
	s.Report = func(t Trial) {
		predictions[t.Split], failures[t.Split] = t.Prediction, t.Err
		step()
	}
	if err := s.Run(ctx); err != nil {
		return nil, err
	}
	for k, err := range failures {
		if err != nil {
			return predictions, fmt.Errorf("fold %d of %d: %w", k+1, len(failures), err)
		}
	}
	return predictions, nil
}

// groups lists the positions of the candidates that share a type and a task.
func (s Sweep) groups() [][]int {
	var groups [][]int
	for c, e := range s.Candidates {
		g := slices.IndexFunc(groups, func(group []int) bool {
			first := s.Candidates[group[0]]
			return reflect.TypeOf(first) == reflect.TypeOf(e) && first.Task() == e.Task()
		})
		if g < 0 {
			g, groups = len(groups), append(groups, nil)
		}
		groups[g] = append(groups[g], c)
	}
	return groups
}

func (s Sweep) runGroup(ctx context.Context, group []int) error {
	var splits []int
	for k, split := range s.Splits {
		class, sole := soleClass(s.Data, split.Train)
		if !sole || s.Candidates[group[0]].Task() != Classification {
			splits = append(splits, k)
			continue
		}
		n, report := len(split.Test), s.Part(group, []int{k}).Report
		for c := range group {
			report(Trial{Candidate: c, Prediction: &Prediction{
				Rows: n, Classes: []string{class}, Class: make([]int, n), Probabilities: slices.Repeat([]float64{1}, n),
			}})
		}
	}
	if len(splits) == 0 {
		return nil
	}
	part := s.Part(group, splits)
	if sweeper, ok := part.Candidates[0].(Sweeper); ok {
		return sweeper.Sweep(ctx, part)
	}
	return part.RunSeparately(ctx)
}

// soleClass returns the class of the given rows, if those of positive weight have just one.
func soleClass(d *data.Set, rows []int) (class string, sole bool) {
	if d.Target == nil {
		return "", false
	}
	for _, i := range rows {
		if d.Weight(i) == 0 {
			continue
		}
		label := d.Target.Label(i)
		if d.Target.Missing(i) || (sole && label != class) {
			return "", false
		}
		class, sole = label, true
	}
	return class, sole
}

// Room returns the bytes that one fit may need: two kernel matrices and a few copies of its rows.
func (s Sweep) Room() int64 {
	n := float64(s.Data.Len())
	return int64(min(1<<60, 1<<20+16*n*n+32*float64(s.Data.X.Stored())))
}

// RunSeparately runs each trial as a plain fit and prediction. A [Sweeper] may
// fall back on it for candidates that have no work to share.
func (s Sweep) RunSeparately(ctx context.Context) error {
	trials := len(s.Candidates) * len(s.Splits)
	lanes := max(1, min(trials, int(job.Memory(ctx)/s.Room())))
	ctx = job.WithMemory(ctx, job.Memory(ctx)/int64(lanes))
	par.Lanes(ctx, lanes, trials, func(k int) {
		candidate, split := k/len(s.Splits), k%len(s.Splits)
		if !s.Wants(candidate, split) {
			return
		}
		if t := s.try(ctx, candidate, split); ctx.Err() == nil {
			s.Report(t)
		}
	})
	return ctx.Err()
}

func (s Sweep) try(ctx context.Context, candidate, split int) Trial {
	m, err := s.Candidates[candidate].Train(ctx, s.Data.Subset(s.Splits[split].Train))
	t := Trial{Candidate: candidate, Split: split, Err: err}
	if err == nil {
		t.Finish(ctx, m, s.Data.Subset(s.Splits[split].Test), s.Extras...)
	}
	return t
}
