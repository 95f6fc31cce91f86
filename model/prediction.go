package model

// An Extra asks for an output that is too dear to compute unasked, or does without one that is dear.
type Extra int

const (
	// Pairwise asks for [Prediction.Pairwise].
	Pairwise Extra = iota + 1
	// MeansOnly spares a Gaussian process's regression its error bars, which take nearly all of its time, and all of [Warm]'s.
	MeansOnly
)

// A Prediction holds a model's outputs for a batch of rows. Outputs that the
// model does not have are nil. Those with several values a row hold one row after another.
type Prediction struct {
	// Rows is the number of rows.
	Rows int

	// Classes lists a classifier's classes in sorted order. It is the model's own list, and must not be changed.
	Classes []string
	// Class is the position in Classes of each row's label.
	Class []int
	// Score is the decision value. With two classes it is positive for the
	// later one; for novelty it is negative outside the region of normal rows.
	Score []float64
	// ClassScores has a value per class when there are more than two. The largest is the label's.
	ClassScores []float64
	// Pairwise has a value per pair of classes (0,1), (0,2), …, (1,2), …, positive for the first of the pair.
	Pairwise []float64
	// Probabilities has a value per class.
	Probabilities []float64

	// Targets names a regressor's targets, where it has several.
	Targets []string
	// Value is a regressor's prediction, with a value per target.
	Value []float64
	// SD is the standard deviation of a new measurement. FunctionSD is that of the function behind it, without the noise.
	SD, FunctionSD []float64
	// Lower and Upper bound an interval for the target.
	Lower, Upper []float64
	// Coverage is the share of targets that the intervals are meant to hold.
	Coverage float64

	// LogDensity is the natural logarithm of the density at the row or, for a regressor that
	// has one, of that of the row's target, if the rows have targets. It is NaN for a missing one.
	LogDensity []float64

	// Novel marks the rows that are unlike the training rows.
	Novel []bool
}

// Label returns the class predicted for row i. It is empty if the model is no classifier.
func (p *Prediction) Label(i int) string {
	if p.Class == nil {
		return ""
	}
	return p.Classes[p.Class[i]]
}
