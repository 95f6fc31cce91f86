package model

import (
	"context"

	"github.com/kernfit/kernfit/data"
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
}

// A Sweep asks for every candidate to be tried on every split of Data.
type Sweep struct {
	Data       *data.Set
	Candidates []Estimator
	Splits     []Split
	Extras     []Extra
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
