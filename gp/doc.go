// Package gp fits Gaussian processes, which predict with error bars: [Regression]
// numbers, and [Classification] classes. [Linear] is Bayesian linear regression.
// The formulas are those of Rasmussen and Williams, Gaussian Processes for Machine Learning (2006).
//
// Whatever the kernel leaves out is learned by marginal likelihood, with the
// amplitude of each term that is not [kernel.Scaled] by a written factor. The
// search starts from the data's own scales, so columns and target may be in any units.
//
// Regression and Classification share these settings:
//
//   - Kernel defaults to a Gaussian on rescaled columns. For a Regression on rows that have
//     [data.Set.Clocks] and are not Prepared, it is a trend and seasons, which forecast.
//   - Mean is the prior mean. It defaults to [Constant].
//   - Inducing makes the process sparse, with at most that many inducing rows, and
//     Exact rules that out. With neither, the size of the data and [job.Memory] decide.
//   - Bounds holds {low, high} for parameters that are learned, and Priors holds
//     {median, factor} of a log-normal prior. A key is a name such as "noise", "length" or
//     "factor", with a number for only one of them ("length2"), or a column of [kernel.ARD].
//   - Restarts is the number of random starts that follow the data-driven one.
//   - Seed draws those starts, the subsamples and the inducing rows.
//
// An exact fit takes n³/3 operations and 4·n² bytes. A sparse one takes 2·n·m²
// operations for m inducing rows, and its memory beyond the data grows with m² alone.
package gp

import "github.com/kernfit/kernfit/model"

func init() {
	model.Define("gp", Regression{}, "Gaussian process regression, which gives error bars and learns its kernel")
	model.Define("gpc", Classification{}, "Gaussian process classifier, which gives probabilities and learns its kernel")
	model.Define("blr", Linear{}, "Bayesian linear regression, with error bars")

	model.Register("gp.regressor", &Regressor{})
	model.Register("gp.classifier", &Classifier{})
	model.Register("gp.linear", &LinearRegressor{})
}
