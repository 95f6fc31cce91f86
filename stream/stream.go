// Package stream runs an online learner on rows as they come from a table, with
// their categories, missing cells and text.
//
// Preparing columns and filling in a kernel's defaults takes rows, and a stream
// has none at first. So it keeps its first rows, and starts afresh on them each
// time that their number doubles. When the warm-up is over it lets them go, and
// the preparation stays as it is.
package stream

import (
	"cmp"
	"context"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/job"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/online"
	"github.com/kernfit/kernfit/pipeline"
)

const (
	// DefaultWarmup is the number of rows in the warm-up of all learners but the alarm, which has [online.AlarmWarmup].
	DefaultWarmup = 1000
	// MaxWarmup is the most rows that a warm-up may have.
	MaxWarmup = 1_000_000
	// MaxColumns bounds the indices of sparse rows, so that one garbled index cannot use up the memory.
	MaxColumns = 1 << 24
)

// A Stream answers rows and learns from them. It is not safe for concurrent use.
type Stream struct {
	state State // without Early and Model
	// early holds the rows of the warm-up, one in each, while it lasts.
	early []*data.Set
	// prepared and learner are nil until a fit has succeeded, and failure is that of the latest.
	prepared *pipeline.Model
	learner  online.Learner
	failure  error
}

// New returns a stream for an [online.Estimator], or a pipeline that ends in one.
// The warm-up has the given number of rows to learn from, or the default for 0.
func New(e model.Estimator, warmup int) (*Stream, error) {
	p, ok := e.(pipeline.Pipeline)
	if !ok {
		p = pipeline.Pipeline{Estimator: e}
	}
	usual := DefaultWarmup
	if _, alarm := p.Estimator.(online.Alarm); alarm {
		usual = online.AlarmWarmup
	}
	s := &Stream{state: State{Settings: p, Warmup: cmp.Or(warmup, usual)}}
	if err := s.state.checkSettings(); err != nil {
		return nil, err
	}
	return s, nil
}

// Warming reports whether the warm-up is still going on.
func (s *Stream) Warming() bool { return !s.state.Warm }

// Err returns the reason why the rows of the warm-up so far give no model, if
// they do not. More rows may cure it; when the warm-up ends, Learn returns it.
func (s *Stream) Err() error { return s.failure }

// Learn is that of an [online.Learner]. A missing number is filled in for a
// model with a target, and is a bad row for one without, which must not judge
// a value that was made up. That kind has no answers during the warm-up.
func (s *Stream) Learn(ctx context.Context, d *data.Set) ([]online.Answer, error) {
	d, err := s.admit(d)
	if err != nil {
		return nil, err
	}
	var answers []online.Answer
	for len(answers) < d.Len() && err == nil {
		var more []online.Answer
		more, err = s.learnFrom(ctx, d, len(answers))
		if answers == nil {
			answers = more
		} else {
			answers = append(answers, more...)
		}
	}
	s.state.Rows += len(answers)
	return answers, err
}

// admit returns d with the columns of the first rows, and with IDs that count from the start of the stream.
func (s *Stream) admit(d *data.Set) (*data.Set, error) {
	if err := d.Check(); err != nil {
		return nil, err
	}
	if !s.supervised() {
		d = d.WithTarget(nil)
	} else if d.Target != nil && d.Target.More != nil {
		return nil, data.Invalid("a stream learns one target, and %d are named", 1+len(d.Target.More))
	}
	if s.Warming() && s.kindsDiffer(d) {
		s.state.Input, s.early, s.prepared, s.learner, s.failure = nil, nil, nil, nil, nil
	}
	if s.state.Input == nil {
		s.state.Input = new(d.Schema())
	}
	d, err := s.state.Input.Align(d)
	if err != nil {
		return nil, err
	}
	d.IDs = make([]int, d.Len())
	for i := range d.IDs {
		d.IDs[i] = s.state.Rows + i
	}
	return d, nil
}

// kindsDiffer reports whether a column of d has changed between numbers and
// text, as when a reader was misled by its first rows. The warm-up then starts again.
func (s *Stream) kindsDiffer(d *data.Set) bool {
	if len(s.early) > 0 && d.Target != nil && (d.Target.Labels == nil) != (s.early[0].Target.Labels == nil) {
		return true
	}
	was := s.state.Input
	return was != nil && len(was.Text) != len(d.Text) && was.Width+len(was.Text) == d.X.Width()+len(d.Text)
}

func (s *Stream) supervised() bool { return s.state.Settings.Task().Supervised() }

// learnFrom takes as many rows, from first on, as can go together.
func (s *Stream) learnFrom(ctx context.Context, d *data.Set, first int) ([]online.Answer, error) {
	supervised, end := s.supervised(), first+1
	if err := checkRow(d, first, supervised); err != nil {
		return []online.Answer{{Err: err}}, nil //nolint:nilerr // a row's error is its answer
	}
	if s.Warming() {
		return s.warm(ctx, d.Slice(first, end))
	}
	for end < d.Len() && checkRow(d, end, supervised) == nil {
		end++
	}
	if end-first < d.Len() {
		d = d.Slice(first, end)
	}
	return s.learn(ctx, d)
}

func checkRow(d *data.Set, i int, allowMissing bool) error {
	if reach := d.X.Row(i).Reach(); reach > MaxColumns {
		return data.Invalid("%s: column %s is beyond a stream's limit of %d", d.Place(i), d.ColumnName(reach-1), MaxColumns)
	}
	return online.CheckRow(d, i, allowMissing)
}

// learn prepares rows and passes them on. It finds a row that cannot be prepared by halving.
func (s *Stream) learn(ctx context.Context, d *data.Set) ([]online.Answer, error) {
	prepared, err := s.prepared.Prepare(job.Quiet(ctx), d)
	switch {
	case err == nil:
		return s.learner.Learn(ctx, prepared)
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case d.Len() == 1:
		return []online.Answer{{Err: err}}, nil
	}
	answers, err := s.learn(ctx, d.Slice(0, d.Len()/2))
	if err != nil {
		return answers, err
	}
	more, err := s.learn(ctx, d.Slice(d.Len()/2, d.Len()))
	return append(answers, more...), err
}

// warm takes one row of the warm-up.
func (s *Stream) warm(ctx context.Context, row *data.Set) (answers []online.Answer, err error) {
	if answers, err = make([]online.Answer, 1), ctx.Err(); err == nil && s.learner != nil {
		answers, err = s.learn(ctx, row)
	}
	if err != nil {
		return nil, err
	}
	if !s.supervised() {
		answers[0] = online.Answer{Err: answers[0].Err}
	}
	if answers[0].Err != nil || row.Weight(0) == 0 || s.supervised() && (row.Target == nil || row.Target.Missing(0)) {
		return answers, nil //nolint:nilerr // a row's error is its answer
	}
	s.early = append(s.early, data.Concat(row))
	ctx = context.WithoutCancel(ctx) // or the state would depend on when a restart was cut short
	switch n := len(s.early); {
	case n >= s.state.Warmup:
		if s.failure = s.restart(ctx, ctx); s.failure == nil {
			s.early, s.state.Warm = nil, true
		}
		return answers, s.failure
	case n&(n-1) == 0:
		s.failure = s.restart(job.Quiet(ctx), ctx)
	}
	return answers, nil
}

// restart prepares the early rows anew, and has a new learner pass over them.
// What is said of their columns may not last, but a row that the learner skips is news at once.
func (s *Stream) restart(preparing, learning context.Context) error {
	p := s.state.Settings
	p.Estimator = onePass{p.Estimator.(online.Estimator), func(l online.Learner, d *data.Set) error { return online.Pass(learning, l, d) }}
	fitted, err := p.Fit(preparing, data.Concat(s.early...).Trimmed())
	if err != nil {
		return err
	}
	return s.adopt(fitted)
}

func (s *Stream) adopt(fitted *pipeline.Model) error {
	snapshot, ok := fitted.Inner.(online.Snapshot)
	if !ok {
		return errNotOnline
	}
	learner, err := snapshot.Resume()
	if err == nil {
		s.prepared, s.learner = &pipeline.Model{Steps: fitted.Steps, Transforms: fitted.Transforms}, learner
	}
	return err
}

// onePass trains as a stream does: once over the rows, in their order.
type onePass struct {
	online.Estimator
	pass func(online.Learner, *data.Set) error
}

func (e onePass) Train(_ context.Context, d *data.Set) (model.Model, error) {
	learner, err := e.Start(d)
	if err == nil {
		err = e.pass(learner, d)
	}
	if err != nil {
		return nil, err
	}
	return learner.Snapshot(), nil
}
