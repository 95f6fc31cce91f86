package tune

import (
	"context"
	"errors"
	"slices"

	"github.com/kernfit/kernfit/data"
	"github.com/kernfit/kernfit/model"
)

func init() {
	model.Define("search", Search{}, "the search for {…} and auto, with your own metric or folds")
	model.Register("searched", &Model{})
}

// A Model is the winner of a [Search], with the record of how it won.
type Model struct {
	Winner     model.Model       `json:"winner"`
	Candidates []model.Candidate `json:"candidates"`
	// Validation is the winner's score in the search. Being the best of many,
	// it is a little too good; [CrossValidate] of the Search is not.
	Validation model.Validation `json:"validation"`
}

// Predict is that of the winner.
func (m *Model) Predict(ctx context.Context, d *data.Set, extras ...model.Extra) (*model.Prediction, error) {
	return m.Winner.Predict(ctx, d, extras...)
}

// ForRows implements [model.RowModel].
func (m *Model) ForRows(extras ...model.Extra) model.RowFunc {
	return model.ForRows(m.Winner, extras...)
}

// Estimator returns the winner's complete settings.
func (m *Model) Estimator() model.Estimator { return m.Winner.Estimator() }

// Summary is the winner's, with the candidates and the held-out score.
func (m *Model) Summary() model.Summary {
	s := m.Winner.Summary()
	s.Candidates, s.Validation = m.Candidates, new(m.Validation)
	return s
}

// Unwrap returns the winner.
func (m *Model) Unwrap() model.Model { return m.Winner }

// Check implements [model.Checker].
func (m *Model) Check() error {
	if m.Winner == nil || slices.ContainsFunc(m.Candidates, func(c model.Candidate) bool { return c.Estimator == nil }) {
		return errors.New("search: the winner or a candidate is missing")
	}
	return nil
}
