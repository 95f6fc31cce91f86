// Package risk fits kernel models by minimising a regularised risk
//
//	Σ wᵢ·loss(yᵢ, f(xᵢ) + b) + λ/2·‖f‖²
//
// over the kernel's function space. [Ridge] has the squared loss, [Huber] one
// that resists outliers, [Logistic] gives class probabilities, and [Smooth]
// takes a loss of your own. [Centroid] classifies by the nearest class mean.
//
// All but the last are solved by Newton's method, and have these settings:
//
//   - Lambda is λ. It may be 0; of all best fits, that gives the one of least norm.
//   - Intercept is true unless set. The intercept b is not penalised.
//   - Kernel defaults to a Gaussian on rescaled columns.
//   - Rank, if below the number of rows, limits f to that many landmark rows, drawn
//     with Seed. Time is then linear in the rows. Left out, the fit is exact
//     unless the data is too large for that, and then says which rank it took.
//   - Tol is the error allowed in f at the training rows, as a share of its spread. It defaults to 1e-6.
//
// Small problems are factored, and larger ones go to preconditioned conjugate
// gradients. [kernel.Linear] is solved for a weight per column, in time linear
// in the non-zeros. A fit that does not converge returns a [*model.ConvergenceError] and no model.
package risk

import "github.com/kernfit/kernfit/model"

func init() {
	model.Define("ridge", Ridge{}, "least squares with a penalty, for one or several targets")
	model.Define("huber", Huber{}, "regression that resists outliers in the target")
	model.Define("logistic", Logistic{}, "logistic regression, with probabilities for any number of classes")
	model.Define("centroid", Centroid{}, "the class whose mean is nearest")

	model.Register("risk.smooth", Smooth{})
	model.Register("risk.regressor", &Regressor{})
	model.Register("risk.classifier", &Classifier{})
}
