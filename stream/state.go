package stream

import (
	"context"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/online"
	"github.com/kernfit/kernfit/pipeline"
)

// A State is a stream at one moment. It is a model like any other, to save, load and predict with.
type State struct {
	// Settings are as they were given, with their defaults left out.
	Settings pipeline.Pipeline `json:"settings"`
	// Warmup is the length of the warm-up, and Warm says that it is over.
	Warmup int  `json:"warmup"`
	Warm   bool `json:"warm"`
	// Fitted says that the stream began from a fitted model, whose classes were named with all its rows in view.
	Fitted bool `json:"fitted,omitempty"`
	// Input lists the stream's columns, even those that the model has no use for. It is nil before the first row.
	Input *data.Schema `json:"input,omitempty"`
	// Rows counts those that were given to the stream.
	Rows int `json:"rows"`
	// Early holds the rows of the warm-up, while it lasts.
	Early *data.Set `json:"early,omitempty"`
	// Model is nil until there are rows enough to fit it.
	Model *pipeline.Model `json:"model,omitempty"`
}

var errNotOnline = data.Invalid("a stream needs a model that learns row by row: alarm, norma or perceptron, with no search or wrapper around it")

// State returns a copy of the stream's state.
func (s *Stream) State() *State {
	state := s.state
	if len(s.early) > 0 {
		state.Early = data.Concat(s.early...)
	}
	if s.learner != nil {
		state.Model = &pipeline.Model{Steps: s.prepared.Steps, Transforms: s.prepared.Transforms, Inner: s.learner.Snapshot()}
	}
	return &state
}

// Resume returns the stream that goes on from a [*State], or from a fitted online model, which needs no warm-up.
func Resume(m model.Model) (*Stream, error) {
	var state *State
	switch m := m.(type) {
	case *State:
		state = m
	case *pipeline.Model:
		summary := m.Summary()
		state = &State{Settings: m.Estimator().(pipeline.Pipeline), Warmup: 1, Warm: true, Fitted: true, Input: &summary.Input, Rows: summary.Rows, Model: m}
	default:
		return nil, errNotOnline
	}
	if err := state.Check(); err != nil {
		return nil, err
	}
	s := &Stream{state: *state}
	s.state.Early, s.state.Model = nil, nil
	for i := 0; state.Early != nil && i < state.Early.Len(); i++ {
		s.early = append(s.early, state.Early.Slice(i, i+1))
	}
	if state.Model != nil {
		if err := s.adopt(state.Model); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *State) checkSettings() error {
	e, ok := s.Settings.Estimator.(online.Estimator)
	switch {
	case !ok:
		return errNotOnline
	case s.Warmup < 1 || s.Warmup > MaxWarmup:
		return data.Invalid("the warm-up is %d rows; it must be from 1 to %d", s.Warmup, MaxWarmup)
	}
	return e.Check()
}

// Check implements [model.Checker].
func (s *State) Check() error {
	if s.Warm && s.Model == nil || s.Input == nil && (s.Model != nil || s.Early != nil) || s.Early != nil && (s.Early.Check() != nil || (s.Early.Target != nil) != s.Settings.Task().Supervised()) {
		return data.Invalid("the stream's state lacks its model, its columns or its first rows")
	}
	return s.checkSettings()
}

// Predict implements [model.Model].
func (s *State) Predict(ctx context.Context, d *data.Set, extras ...model.Extra) (*model.Prediction, error) {
	if s.Model == nil {
		return nil, data.Invalid("the stream has not learned from any row yet")
	}
	return s.Model.Predict(ctx, d, extras...)
}

// ForRows implements [model.RowModel].
func (s *State) ForRows(extras ...model.Extra) model.RowFunc {
	return model.ForRows(s.Model, extras...)
}

// Estimator implements [model.Model].
func (s *State) Estimator() model.Estimator {
	if s.Model == nil {
		return s.Settings
	}
	return s.Model.Estimator()
}

// Summary implements [model.Model].
func (s *State) Summary() model.Summary {
	if s.Model == nil {
		return model.Summary{}
	}
	return s.Model.Summary()
}

// Unwrap implements [model.Wrapper]. It returns nil where there is no model yet.
func (s *State) Unwrap() model.Model {
	if s.Model == nil {
		return nil
	}
	return s.Model
}

func init() { model.Register("stream.state", &State{}) }
