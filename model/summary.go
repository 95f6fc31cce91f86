package model

import "github.com/kernfit/kernfit/data"

// A Summary describes a model and its fit. Parts that do not apply are zero.
type Summary struct {
	// Rows is the number of rows that the model learned from.
	Rows int
	// Input lists the columns that the model takes.
	Input data.Schema
	// Classes lists a classifier's classes in sorted order.
	Classes []string
	// SupportVectors is the number of training rows that the model keeps.
	SupportVectors int
	// Optimum is the solver's report, summed over the machines of a model that has several.
	Optimum *Optimum
	// Learning is the report of a model that learns row by row.
	Learning *Learning
	// Evidence describes a Bayesian model.
	Evidence *Evidence
	// Candidates lists what a search tried.
	Candidates []Candidate
	// Validation says how the winner of a search did on held-out rows.
	Validation *Validation
	// Reduction says what it cost to shrink the model.
	Reduction *Reduction
}

// An Optimum reports where an iterative solver stopped.
type Optimum struct {
	Converged bool `json:"converged"`
	// Objective is the dual objective, with LIBSVM's sign and scale.
	Objective float64 `json:"objective"`
	// DualityGap bounds the distance from Objective to the true optimum, in the same units.
	DualityGap float64 `json:"duality_gap"`
	// Steps counts the solver's innermost steps.
	Steps int `json:"steps"`
}

// Learning reports on a model that learns row by row.
type Learning struct {
	// Updates counts the rows that changed the model by more than its decay.
	Updates int `json:"updates"`
	// MarginErrors counts the rows that fell short of the margin, outside the tube or below the threshold.
	MarginErrors int `json:"margin_errors"`
	// Passes counts those that a fit made over its rows.
	Passes int `json:"passes,omitempty"`
	// Level is the margin, the half-width of the tube or the threshold, as it stands.
	Level float64 `json:"level"`
	// Radius is the largest distance of a row from the origin of the kernel's space.
	Radius float64 `json:"radius,omitempty"`
	// Margin, from a perceptron's fit, is the least distance of a row from the boundary, or negative if any is beyond it.
	Margin *float64 `json:"margin,omitempty"`
	// Truncation, times √k(x, x), bounds how far the budget has moved a score at x from the sum of all the terms that were ever added.
	Truncation float64 `json:"truncation_bound"`
}

// An Evidence reports how well a Bayesian model's prior explains its rows, and what the fit found.
type Evidence struct {
	// LogMarginalLikelihood is a lower bound where Inducing is set.
	LogMarginalLikelihood float64 `json:"log_marginal_likelihood"`
	// Converged says that the search for the parameters reached a peak.
	Converged bool `json:"converged"`
	// Inducing is the number of inducing rows of a sparse process, and 0 for an exact one.
	Inducing int `json:"inducing,omitempty"`
	// Noise and Mean are a regressor's noise variance and the level of its prior mean.
	Noise *float64 `json:"noise,omitempty"`
	Mean  *float64 `json:"mean,omitempty"`
	// Jitter was added to the diagonal of a matrix that rounding left singular.
	Jitter float64 `json:"jitter,omitempty"`
	// Relevance ranks the columns that have lengths of their own, with the most relevant first.
	Relevance []Relevance `json:"relevance,omitempty"`
}

// A Relevance says how fast a function changes along one column.
type Relevance struct {
	Column string `json:"column"`
	// Length is the kernel's, in the column's units. Relevance is the column's standard deviation over it.
	Length    float64 `json:"length"`
	Relevance float64 `json:"relevance"`
}

// A Candidate is one setting that a search scored.
type Candidate struct {
	Estimator Estimator `json:"estimator"`
	// Score is the cross-validated score. It means nothing when Failure is set.
	Score float64 `json:"score"`
	// Share is the part of the full cross-validation's training rows behind
	// Score: below 1 for a candidate that was tried on a subsample or on some folds.
	Share float64 `json:"share"`
	// Failure says why the candidate has no score.
	Failure string `json:"failure,omitempty"`
}

// A Validation is a score on rows that were held out of fitting.
type Validation struct {
	Metric string  `json:"metric"`
	Score  float64 `json:"score"`
	// Baseline is the score of a model that ignores the inputs, or 0 for a metric that has none.
	Baseline float64 `json:"baseline"`
	// Folds and Rows count the held-out folds and their rows.
	Folds int `json:"folds"`
	Rows  int `json:"rows"`
	// Nested says that the search itself was repeated without the held-out rows, so its choice does not flatter Score.
	Nested bool `json:"nested,omitempty"`
	// Forward says that the held-out rows were predicted from earlier ones only.
	Forward bool `json:"forward,omitempty"`
	// SearchMetric is that of the candidates' scores, where it is not Metric.
	SearchMetric string `json:"search_metric,omitempty"`
}

// A Reduction compares a model that was shrunk with the full one.
type Reduction struct {
	// From is the full model's number of support vectors.
	From int `json:"from"`
	// Loss is the share of rows whose label or novelty changed, which bounds the fall in
	// accuracy. For a regressor it is the root mean square change of the
	// predictions over their standard deviation, for the target where that is largest.
	Loss float64 `json:"loss"`
	// Rows counts the rows that Loss was measured on. AtSupport says that they were the full model's support rows.
	Rows      int  `json:"rows"`
	AtSupport bool `json:"at_support,omitempty"`
}

// A ConvergenceError is the result of a fit that stopped short of its optimum.
type ConvergenceError struct {
	// Estimator and Summary describe the fit at the point where it stopped.
	Estimator Estimator
	Summary   Summary
	// Reason says why it stopped, and Advice what to change.
	Reason, Advice string
}

func (e *ConvergenceError) Error() string {
	return "the fit has not converged: " + e.Reason + "; " + e.Advice
}
