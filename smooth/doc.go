// Package smooth estimates densities and regression functions by averaging over nearby rows.
//
// [KDE] and [Histogram] estimate a density, and [Bayes] makes a classifier of
// one per class. Package calibrate makes a novelty detector of one.
// [NadarayaWatson] and [LocalLinear] estimate the mean of a target, and
// [Conditional] its whole distribution.
//
// A bandwidth is the standard deviation of the window, whatever its shape, in
// the units of its column. Weights count as repeated rows.
package smooth

import "github.com/kernfit/kernfit/model"

func init() {
	model.Define("kde", KDE{}, "kernel density estimate")
	model.Define("histogram", Histogram{}, "density from counts in equal bins")
	model.Define("bayes", Bayes{}, "classifier from one density per class")
	model.Define("nw", NadarayaWatson{}, "Nadaraya-Watson regression: the mean of nearby targets")
	model.Define("loclinear", LocalLinear{}, "local linear regression, which keeps slopes at the edges")
	model.Define("conditional", Conditional{}, "the whole density of the target: mean, spread, quantiles and modes")

	model.Register("smooth.density", &Density{})
	model.Register("smooth.bins", &Bins{})
	model.Register("smooth.classifier", &Classifier{})
	model.Register("smooth.regressor", &Regressor{})
	model.Register("smooth.conditional", &ConditionalDensity{})
}
