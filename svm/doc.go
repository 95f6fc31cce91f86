// Package svm trains support vector machines: [SVC] and [NuSVC] classify,
// [SVR], [NuSVR] and [Quantile] predict numbers, and [OneClass] and [SVDD] detect novelties.
//
// Each only states its quadratic program, which package qp solves. The
// formulations are those of Schölkopf and Smola, Learning with Kernels (2002),
// on the scale of LIBSVM. Time grows with the rows times the support vectors,
// and with the non-zeros alone for [kernel.Linear].
//
// All have these settings:
//
//   - Kernel defaults to a Gaussian on rescaled columns.
//   - Tol is how far the KKT conditions may be violated at the end, as a share
//     of the natural size of a score. It defaults to 0.001.
//   - Gap, if set, also ends a fit when the duality gap is that share of the objective.
//   - Solver is [SMO], [Interior] or [LowRank]. Left out, it is SMO, which
//     turns to Interior where it stalls and the problem is small enough.
//   - Start is a model of the same kind to start from, such as one with another
//     C or fewer rows. Rows are matched by their IDs. It changes only the time.
//
// A fit that does not converge returns a [*model.ConvergenceError] and no model.
package svm

import "github.com/kernfit/kernfit/model"

func init() {
	model.Define("svc", SVC{}, "support vector classifier")
	model.Define("nusvc", NuSVC{}, "support vector classifier, with nu bounding the share of margin errors")
	model.Define("svr", SVR{}, "support vector regression, which ignores errors below epsilon")
	model.Define("nusvr", NuSVR{}, "support vector regression, with nu setting epsilon")
	model.Define("oneclass", OneClass{}, "novelty detector, with nu bounding the share of outliers")
	model.Define("svdd", SVDD{}, "novelty detector: the smallest ball that leaves out a share nu of the rows")
	model.Define("quantile", Quantile{}, "regression that has a share tau of the targets below it")
	model.Define("smo", SMO{}, "sequential minimal optimisation alone")
	model.Define("interior", Interior{}, "an interior-point method, for high accuracy and unscaled data")
	model.Define("lowrank", LowRank{}, "the same on a low-rank kernel, in time linear in the rows")

	model.Register("svm.ball", &Ball{})
	model.Register("svm.classifier", &Classifier{})
	model.Register("svm.regressor", &Regressor{})
	model.Register("svm.detector", &Detector{})
}
