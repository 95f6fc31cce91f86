package spec

import (
	"github.com/kernfit/kernfit/auto"
	"github.com/kernfit/kernfit/calibrate"
	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/metrics"
	"github.com/kernfit/kernfit/model"
	"github.com/kernfit/kernfit/multiclass"
	"github.com/kernfit/kernfit/online"
	"github.com/kernfit/kernfit/prep"
	"github.com/kernfit/kernfit/reduce"
	"github.com/kernfit/kernfit/risk"
	"github.com/kernfit/kernfit/smooth"
	"github.com/kernfit/kernfit/svm"
	"github.com/kernfit/kernfit/tune"
)

const (
	searchName = "search"
	recipeName = "recipe"
)

// table has a line for each name. Its parameters come from the struct's json
// tags, and a test keeps the tables of docs/spec.md in step with them.
var table = []entry{
	{"svc", svm.SVC{}, "support vector classifier"},
	{"nusvc", svm.NuSVC{}, "support vector classifier, with nu bounding the share of margin errors"},
	{"svr", svm.SVR{}, "support vector regression, which ignores errors below epsilon"},
	{"nusvr", svm.NuSVR{}, "support vector regression, with nu setting epsilon"},
	{"oneclass", svm.OneClass{}, "novelty detector, with nu bounding the share of outliers"},
	{"svdd", svm.SVDD{}, "novelty detector: the smallest ball that leaves out a share nu of the rows"},
	{"quantile", svm.Quantile{}, "regression that has a share tau of the targets below it"},
	{"ridge", risk.Ridge{}, "least squares with a penalty, for one or several targets"},
	{"huber", risk.Huber{}, "regression that resists outliers in the target"},
	{"logistic", risk.Logistic{}, "logistic regression, with probabilities for any number of classes"},
	{"centroid", risk.Centroid{}, "the class whose mean is nearest"},
	{"perceptron", online.Perceptron{}, "online classifier that adds a term at each mistake"},
	{"norma", online.NORMA{}, "online gradient descent for classes, numbers or novelty, as its loss says"},
	{"alarm", online.Alarm{}, "online novelty detector that follows drift and holds a false-alarm rate"},
	{"gp", gp.Regression{}, "Gaussian process regression, which gives error bars and learns its kernel"},
	{"gpc", gp.Classification{}, "Gaussian process classifier, which gives probabilities and learns its kernel"},
	{"blr", gp.Linear{}, "Bayesian linear regression, with error bars"},
	{"kde", smooth.KDE{}, "kernel density estimate"},
	{"histogram", smooth.Histogram{}, "density from counts in equal bins"},
	{"bayes", smooth.Bayes{}, "classifier from one density per class"},
	{"nw", smooth.NadarayaWatson{}, "Nadaraya-Watson regression: the mean of nearby targets"},
	{"loclinear", smooth.LocalLinear{}, "local linear regression, which keeps slopes at the edges"},
	{"conditional", smooth.Conditional{}, "the whole density of the target: mean, spread, quantiles and modes"},
	{"ovr", multiclass.OneVsRest{}, "one classifier per class, against the rest"},
	{"calibrate", calibrate.Calibrate{}, "probabilities, intervals or a false-alarm rate that hold on new rows"},
	{"reduce", reduce.Reduce{}, "a model shrunk to fewer support vectors"},
	{searchName, tune.Search{}, "the search for {…} and auto, with your own metric or folds"},
	{recipeName, auto.Recipe{}, "what a fit with no spec does: prepares, searches and calibrates"},

	{"raw", prep.Raw{}, "leaves the columns in their own units"},
	{"encode", prep.Encode{}, "the automatic encoding of categories and missing cells, with your own settings"},
	{"center", prep.Center{}, "subtracts each column's mean"},
	{"standardize", prep.Standardize{}, "gives each column mean 0 and variance 1"},
	{"range", prep.Range{}, "maps each column onto the range from low to high"},
	{"tame", prep.Tame{}, "pulls in heavy tails, and then standardises"},
	{"whiten", prep.Whiten{}, "principal components of variance 1"},
	{"ica", prep.ICA{}, "independent components"},
	{"polynomial", prep.Polynomial{}, "all products of up to degree columns"},
	{"tfidf", prep.TFIDF{}, "weighted counts of the words and characters in text"},

	{"smo", svm.SMO{}, "sequential minimal optimisation alone"},
	{"interior", svm.Interior{}, "an interior-point method, for high accuracy and unscaled data"},
	{"lowrank", svm.LowRank{}, "the same on a low-rank kernel, in time linear in the rows"},

	{"linear", kernel.Linear{}, "x·y"},
	{"rbf", kernel.RBF{}, "exp(−gamma·‖x−y‖²), where gamma = 1/(2·length²)"},
	{"poly", kernel.Poly{}, "(gamma·x·y + offset)^degree"},
	{"laplace", kernel.Laplace{}, "exp(−‖x−y‖/length)"},
	{"tanh", kernel.Tanh{}, "tanh(gamma·x·y + offset)"},
	{"ard", kernel.ARD{}, "rbf, or another kernel, with a length for each column"},
	{"periodic", kernel.Periodic{}, "exp(−2·Σ sin²(π(xⱼ−yⱼ)/period)/length²)"},
	{"matern", kernel.Matern{}, "like rbf, for functions that have only ⌈nu⌉−1 derivatives"},
	{"rq", kernel.RationalQuadratic{}, "(1 + ‖x−y‖²/(2·alpha·length²))^−alpha"},
	{"sinc", kernel.Sinc{}, "Π sinc((xⱼ−yⱼ)/length), for band-limited functions"},
	{"box", kernel.Box{}, "1 where ‖x−y‖ ≤ length, else 0"},
	{"infpoly", kernel.InfPoly{}, "1/(1 − gamma·x·y)"},
	{"chi2", kernel.Chi2{}, "exp(−gamma·Σ (xⱼ−yⱼ)²/(xⱼ+yⱼ)), for histograms"},
	{"spectrum", kernel.Spectrum{}, "the pairs of equal substrings of k characters"},
	{"subsequence", kernel.Subsequence{}, "the pairs of equal subsequences of k characters, less for each gap"},
	{"bilinear", kernel.Bilinear{}, "xᵀ·m·y"},
	{"fisher", kernel.Fisher{}, "the Fisher kernel of a fitted Gaussian mixture"},
	{"integral", kernel.Integral{}, "Σ κ(x,z)·κ(y,z) over some points z"},
	{"const", kernel.Const{}, "1"},
	{"white", kernel.White{}, "1 between a training row and itself, else 0"},
	{"exp", kernel.Exponential{}, "the exponential of a kernel"},
	{"normalize", kernel.Normalized{}, "k(x,y)/√(k(x,x)·k(y,y))"},
	{onKey, kernel.On{}, "a kernel on some of the columns, as on= gives"},
	{"precomputed", kernel.Precomputed{}, "the data is the kernel matrix"},
	{"clip", kernel.Clip{}, "a kernel on rows that are shortened to a greatest length"},
	{"rescale", kernel.Rescale{}, "a kernel on columns that are freed of their units"},
}

// wordsFor returns the values of a parameter that takes one of a few words, or else nil.
func wordsFor(owner, key string) []string {
	switch owner + "." + key {
	case searchName + ".metric", recipeName + ".metric":
		return metrics.Names()
	case "norma.loss":
		return online.Losses()
	case "kde.window", "nw.window", "loclinear.window":
		return names(smooth.Windows())
	case "kde.rule", "nw.rule", "loclinear.rule", "conditional.rule":
		return names(smooth.Rules())
	case recipeName + ".task":
		return []string{string(model.Classification), string(model.Regression), string(model.Novelty)}
	}
	return nil
}
