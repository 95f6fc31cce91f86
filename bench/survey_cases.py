"""The cases of survey.py: a spec, its input, and the peers or the count of operations that it is held against."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import sklearnex.svm
from scipy.spatial.distance import cdist
from sklearn import decomposition, linear_model, preprocessing, svm
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.gaussian_process import GaussianProcessClassifier, GaussianProcessRegressor, kernels
from sklearn.impute import SimpleImputer
from sklearn.kernel_approximation import Nystroem
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import pairwise
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KernelDensity, NearestCentroid
from sklearn.pipeline import make_pipeline

import survey_peers as own
from measure import Array
from survey_inputs import COLUMNS, LETTERS, Input

SIZES = ("tiny", "usual", "tenfold")
TINY_ROWS = 101
RBF, rbf = "kernel=rbf(gamma=1)", partial(pairwise.rbf_kernel, gamma=1)
# The operations of one Gaussian kernel entry on plain rows, of which the exponential takes 20.
ENTRY = 2 * COLUMNS["plain"] + 20


@dataclass
class Case:
    spec: str
    shape: str
    target: str
    usual_rows: int
    # The time that the method needs grows as this power of the rows.
    power: int
    peers: dict[str, Any] = field(default_factory=dict)
    # Where there is no peer: the operations to fit n rows, and then to predict one.
    operations: Callable[[int], tuple[float, float]] | None = None

    def input(self, size: str) -> Input:
        rows = {"tiny": min(TINY_ROWS, self.usual_rows // 2), "usual": self.usual_rows, "tenfold": 10 * self.usual_rows + 1}
        return Input(self.shape, self.target, rows[size])


def scikit(model: Any) -> dict[str, Any]:
    return {"scikit-learn": model}


def machines(name: str, **settings: Any) -> dict[str, Any]:
    settings |= {"gamma": 1, "cache_size": 2000}
    return {"scikit-learn": getattr(svm, name)(**settings), "oneDAL": own.Float32(getattr(sklearnex.svm, name)(**settings))}


def kernel(spec: str, peer: own.Kernel, shape: str = "plain", usual_rows: int = 601) -> Case:
    """A kernel in the nearest-mean classifier, whose time is all in the kernel's entries."""
    return Case(f"centroid(kernel={spec})", shape, "two", usual_rows, 2, {"NumPy": own.Centroid(peer)})


def learned(spec: str, peer: Any, shape: str = "plain") -> Case:
    """A kernel in a Gaussian process, which needs its gradient."""
    prior = kernels.ConstantKernel() * peer + kernels.WhiteKernel(0.1)
    return Case(f"gp(kernel={spec}, restarts=0)", shape, "number", 127, 3, scikit(own.with_sd(GaussianProcessRegressor(prior))))


def step(spec: str, *peer: Any, shape: str = "plain", usual_rows: int = 10_007) -> Case:
    """A step before the cheapest model that shows its quality."""
    return Case(f"{spec} | ridge(lambda=1, kernel=linear)", shape, "number", usual_rows, 1, scikit(make_pipeline(*peer, linear_model.Ridge())))


def by_column(factor: Callable[[Array], Array]) -> own.Kernel:
    return lambda a, b: np.prod([factor(s[:, None] - t) for s, t in zip(a.T, b.T)], axis=0)


def cosine(a: Array, b: Array) -> Array:
    return (a @ b.T + 1) ** 2 / np.outer(np.square(a).sum(axis=1) + 1, np.square(b).sum(axis=1) + 1)


ANCHORS = np.array([[0, 0], [1, 0], [0, 1], [-1, 0], [0, -1]])
GRID = {"C": [1, 10], "gamma": [0.3, 1]}
ENCODER = make_column_transformer((SimpleImputer(), make_column_selector(dtype_include="number")),
                                  remainder=preprocessing.OneHotEncoder(handle_unknown="ignore"))
RECIPE = GridSearchCV(svm.SVC(), {"C": [1, 10, 100], "gamma": [0.01, 0.03, 0.1]})

MACHINES = {
    "svc": Case(f"svc(c=3, {RBF})", "plain", "two", 1009, 2, machines("SVC", C=3)),
    "svc-large-c": Case(f"svc(c=3000, {RBF})", "plane", "two", 401, 2, machines("SVC", C=3000)),
    "svc-wide": Case(f"svc(c=3, {RBF})", "wide", "two", 601, 2, machines("SVC", C=3)),
    "svc-sparse": Case(f"svc(c=3, {RBF})", "sparse", "two", 601, 2, machines("SVC", C=3)),
    "svc-many": Case(f"svc(c=3, {RBF})", "plain", "many", 1009, 2, machines("SVC", C=3)),
    "svc-repeated": Case(f"svc(c=3, {RBF}, solver=smo)", "repeated", "two", 1009, 2, machines("SVC", C=3)),
    "svc-default": Case("svc", "plain", "two", 1009, 2, scikit(make_pipeline(preprocessing.StandardScaler(), svm.SVC()))),
    "svc-linear": Case("svc(c=1, kernel=linear)", "sparse", "two", 3001, 1, scikit(svm.LinearSVC(loss="hinge"))),
    "interior": Case(f"svc(c=3000, {RBF}, solver=interior)", "plain", "two", 127, 3, machines("SVC", C=3000)),
    "lowrank": Case(f"svc(c=3, {RBF}, solver=lowrank(rank=60))", "plain", "two", 1009, 1,
                    scikit(make_pipeline(Nystroem(gamma=1, n_components=60, random_state=0), svm.LinearSVC(C=3, loss="hinge", max_iter=10**5)))),
    "nusvc": Case(f"nusvc(nu=0.4, {RBF})", "plain", "two", 1009, 2, machines("NuSVC", nu=0.4)),
    "svr": Case(f"svr(c=3, epsilon=0.1, {RBF})", "plain", "number", 601, 2, machines("SVR", C=3)),
    "nusvr": Case(f"nusvr(c=3, nu=0.5, {RBF})", "repeated", "number", 601, 2, machines("NuSVR", C=3)),
    "quantile": Case(f"quantile(tau=0.5, c=2, {RBF})", "plain", "number", 601, 2, machines("SVR", epsilon=0)),
    "oneclass": Case(f"oneclass(nu=0.1, {RBF})", "plain", "novelty", 1009, 2, scikit(svm.OneClassSVM(nu=0.1, gamma=1))),
    "svdd": Case(f"svdd(nu=0.1, {RBF})", "wide", "novelty", 601, 2, scikit(svm.OneClassSVM(nu=0.1, gamma=1))),
    "precomputed": Case("svc(c=3, kernel=precomputed)", "matrix", "two", 127, 2, scikit(svm.SVC(C=3, kernel="precomputed"))),
}

RISKS = {
    "ridge": Case(f"ridge(lambda=0.1, intercept=false, {RBF})", "plain", "number", 601, 3, scikit(KernelRidge(0.1, kernel="rbf", gamma=1))),
    "ridge-repeated": Case(f"ridge(lambda=0.1, intercept=false, {RBF})", "repeated", "number", 401, 3, scikit(KernelRidge(0.1, kernel="rbf", gamma=1))),
    "ridge-wide": Case("ridge(kernel=linear)", "wide", "number", 601, 1, scikit(linear_model.RidgeCV(np.logspace(-3, 3, 13)))),
    "ridge-sparse": Case("ridge(lambda=1, kernel=linear)", "sparse", "number", 3001, 1, scikit(linear_model.Ridge(tol=1e-6))),
    "ridge-rank": Case(f"ridge(lambda=0.1, rank=200, {RBF})", "plain", "number", 3001, 1,
                       scikit(make_pipeline(Nystroem(gamma=1, n_components=200, random_state=0), linear_model.Ridge(0.1)))),
    "huber": Case("huber(lambda=1, delta=1, kernel=linear)", "plain", "number", 10_007, 1, scikit(linear_model.HuberRegressor(alpha=1))),
    "logistic": Case(f"logistic(lambda=0.1, {RBF})", "plain", "two", 401, 3, {"NumPy": own.KernelLogistic(rbf, 10)}),
    "logistic-many": Case(f"logistic(lambda=0.1, {RBF})", "plain", "many", 401, 3, {"NumPy": own.KernelLogistic(rbf, 10)}),
    **{f"logistic-{name}": Case("logistic(lambda=1, kernel=linear)", shape, target, rows, 1,
                                scikit(own.with_probabilities(linear_model.LogisticRegression(tol=1e-6, max_iter=1000))))
       for name, shape, target, rows in [("linear-many", "plain", "many", 3001), ("wide", "wide", "two", 601), ("sparse", "sparse", "two", 3001)]},
    "centroid-default": Case("centroid(kernel=rescale(linear))", "plain", "many", 10_007, 1,
                             scikit(make_pipeline(preprocessing.StandardScaler(), NearestCentroid()))),
}

ONLINE = {
    "perceptron": Case(f"perceptron(budget=200, passes=1, {RBF})", "plain", "two", 3001, 1,
                       operations=lambda n: (n * min(n, 200) * ENTRY, min(n, 200) * ENTRY)),
    "norma": Case(f"norma(loss=squared, budget=200, passes=1, {RBF})", "plain", "number", 3001, 1,
                  operations=lambda n: (2 * n * min(n, 200) * ENTRY, min(n, 200) * ENTRY)),
    "norma-sparse": Case("norma(lambda=0.0001, passes=5, kernel=linear)", "sparse", "two", 3001, 1, scikit(linear_model.SGDClassifier(max_iter=5, tol=None, random_state=0))),
    "alarm": Case("alarm(budget=200)", "plain", "novelty", 3001, 1, operations=lambda n: (n * min(n, 200) * ENTRY, min(n, 200) * ENTRY)),
}

PROCESSES = {
    "gp": Case("gp(kernel=1*rbf(gamma=1), noise=0.1, mean=0)", "plain", "number", 601, 3, {"NumPy": own.exact_gp(1, 0.1)}),
    "gp-inducing": Case("gp(kernel=1*rbf(gamma=1), noise=0.1, inducing=200)", "plain", "number", 3001, 1,
                        scikit(own.with_sd(make_pipeline(Nystroem(gamma=1, n_components=200, random_state=0), linear_model.BayesianRidge())))),
    **{name: Case("gpc(kernel=4*rbf(gamma=1), mean=0)", "plain", target, rows, 3,
                  scikit(own.with_probabilities(GaussianProcessClassifier(4 * kernels.RBF(0.5**0.5), optimizer=None))))
       for name, target, rows in [("gpc", "two", 251), ("gpc-many", "many", 127)]},
    "blr": Case("blr", "wide", "number", 601, 1, scikit(own.with_sd(linear_model.BayesianRidge()))),
    "learn-ard": learned("ard", kernels.RBF(np.ones(COLUMNS["plain"]))),
    "learn-matern": learned("matern(nu=1.5)", kernels.Matern(nu=1.5)),
    "learn-rq": learned("rq", kernels.RationalQuadratic()),
    "learn-periodic": learned("periodic", kernels.ExpSineSquared(periodicity=3), "line"),
    # About 20 evaluations, each of a triangle of entries and of their slopes, which cost twice as much.
    "learn-subsequence": Case("gp(kernel=subsequence(k=3), restarts=0)", "letters", "number", 31, 3,
                              operations=lambda n: (20 * n * n / 2 * 3 * 3 * 4 * LETTERS**2, n * 3 * 4 * LETTERS**2)),
}

SMOOTHERS = {
    "kde-line": Case("kde(bandwidth=0.1)", "line", "density", 3001, 2, {"NumPy": own.Parzen(0.1)}),
    "kde": Case("kde(bandwidth=0.2)", "repeated", "density", 1009, 2, {"NumPy": own.Parzen(0.2)}),
    "kde-wide": Case("kde(bandwidth=0.1)", "wide", "density", 601, 2, {"NumPy": own.Parzen(0.1)}),
    "kde-exponential": Case("kde(bandwidth=0.1, window=exponential)", "plane", "density", 601, 2,
                            scikit(own.Asked(KernelDensity(bandwidth=0.1 / 3**0.5, kernel="exponential"), KernelDensity.score_samples))),
    "histogram": Case("histogram(bins=7)", "plane", "density", 10_007, 1, {"NumPy": own.Histogram(7)}),
    "bayes": Case("bayes(kde(bandwidth=0.2))", "plain", "many", 1009, 2, {"NumPy": own.Parzen(0.2)}),
    "nw": Case("nw(bandwidth=0.2)", "plain", "number", 1009, 2, {"NumPy": own.Parzen(0.2)}),
    "loclinear": Case("loclinear(bandwidth=0.3, ridge=0)", "plane", "number", 1009, 2, {"statsmodels": own.LocalLinear(0.3)}),
    # Each training row gives a row to predict a weight, and a share in the target's moments and distribution.
    "conditional": Case("conditional(bandwidth=0.2, target_bandwidth=0.2)", "plain", "number", 601, 2,
                        operations=lambda n: (n * ENTRY, 3 * n * ENTRY)),
}

WRAPPERS = {
    "ovr": Case(f"ovr(svc(c=3, {RBF}))", "plain", "many", 601, 2, scikit(OneVsRestClassifier(svm.SVC(C=3, gamma=1)))),
    "calibrate": Case(f"calibrate(svc(c=3, {RBF}))", "plain", "two", 601, 2,
                      scikit(own.with_probabilities(CalibratedClassifierCV(svm.SVC(C=3, gamma=1), ensemble=False)))),
    # The machine's own fit, and a product of the support vectors' matrix with each term that is kept.
    "reduce": Case(f"reduce(svc(c=3, {RBF}), terms=20)", "plain", "two", 1009, 2, operations=lambda n: (n * n * (ENTRY + 2 * 20) / 2, 20 * ENTRY)),
    "search": Case("search(svc(c={1, 10}, kernel=rbf(gamma={0.3, 1})))", "plain", "two", 401, 2, scikit(GridSearchCV(svm.SVC(), GRID))),
    "recipe": Case("recipe", "mixed", "two", 251, 2, scikit(make_pipeline(ENCODER, preprocessing.StandardScaler(with_mean=False), RECIPE))),
}

STEPS = {
    "raw": step("raw"),
    "encode": step("encode", ENCODER, shape="mixed"),
    "center": step("center", preprocessing.StandardScaler(with_std=False)),
    "standardize": step("standardize", preprocessing.StandardScaler(), shape="wide", usual_rows=601),
    "range": step("range", preprocessing.MinMaxScaler()),
    "tame": step("tame", own.Tame(), preprocessing.StandardScaler()),
    "whiten": step("whiten(components=20)", preprocessing.StandardScaler(), decomposition.PCA(20, whiten=True), shape="wide", usual_rows=601),
    "ica": step("ica", decomposition.FastICA(tol=1e-10, random_state=0)),
    "polynomial": step("polynomial(degree=2)", preprocessing.PolynomialFeatures(include_bias=False), usual_rows=3001),
    "tfidf": step("tfidf(words=2, chars=0, min_rows=2)", TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True), shape="text", usual_rows=1009),
}

KERNELS = {
    "rbf-wide": kernel("rbf(gamma=1)", rbf, "wide"),
    "rbf-sparse": kernel("rbf(gamma=1)", rbf, "sparse"),
    "poly": kernel("poly(degree=3, gamma=1, offset=1)", lambda a, b: np.square(t := a @ b.T + 1) * t),
    "laplace": kernel("laplace(length=1)", lambda a, b: np.exp(-pairwise.euclidean_distances(a, b))),
    "laplace-wide": kernel("laplace(length=1)", lambda a, b: np.exp(-pairwise.euclidean_distances(a, b)), "wide"),
    "tanh": kernel("tanh(gamma=1, offset=0)", lambda a, b: np.tanh(a @ b.T)),
    "periodic": kernel("periodic(period=3, length=1)", by_column(lambda t: np.exp(-2 * np.sin(np.pi / 3 * t) ** 2)), "plane"),
    "matern": kernel("matern(nu=2.5, length=1)", kernels.Matern(nu=2.5)),
    "matern-bessel": kernel("matern(nu=0.8, length=1)", kernels.Matern(nu=0.8), usual_rows=251),
    "rq": kernel("rq(length=1, alpha=0.7)", kernels.RationalQuadratic(alpha=0.7)),
    "sinc": kernel("sinc(length=1)", by_column(np.sinc), "plane"),
    "box": kernel("box(length=1)", lambda a, b: cdist(a, b, "sqeuclidean") <= 1),
    "infpoly": kernel("infpoly(gamma=0.05)", lambda a, b: 1 / (1 - 0.05 * a @ b.T)),
    "chi2": kernel("chi2(gamma=1)", pairwise.chi2_kernel, "counts"),
    "bilinear": kernel("bilinear(m=[[2, 1], [1, 2]])", lambda a, b: a @ [[2, 1], [1, 2]] @ b.T, "plane"),
    "integral": kernel(f"integral(rbf(gamma=1), z={ANCHORS.tolist()})", lambda a, b: rbf(a, ANCHORS) @ rbf(b, ANCHORS).T, "plane"),
    "exp": kernel("exp(0.5*linear)", lambda a, b: np.exp(0.5 * a @ b.T)),
    "normalize": kernel("normalize(poly(degree=2, gamma=1, offset=1))", cosine),
    "clip": kernel("clip(rbf(gamma=1), length=1)", lambda a, b: rbf(*(x / np.linalg.norm(x, axis=1, keepdims=True).clip(1) for x in (a, b)))),
    "untie": kernel("untie(rbf(gamma=0.08))", lambda a, b: pairwise.rbf_kernel(a / b.std(axis=0), b / b.std(axis=0), gamma=0.08)),
    "algebra": kernel("on(rbf(gamma=1), [x0, x1])*rbf(gamma=1)^2 + const + 0.001*white", lambda a, b: rbf(a[:, :2], b[:, :2]) * rbf(a, b) ** 2 + 1),
    "spectrum": Case("ridge(lambda=100, kernel=spectrum(k=3))", "letters", "number", 601, 2,
                     scikit(make_pipeline(CountVectorizer(analyzer="char", ngram_range=(3, 3), dtype=float), linear_model.Ridge(100)))),
    # Each of k levels takes four operations for a pair of letters.
    "subsequence": Case("centroid(kernel=subsequence(k=3, decay=0.5))", "letters", "two", 127, 2,
                        operations=lambda n: (n * n / 2 * 3 * 4 * LETTERS**2, n * 3 * 4 * LETTERS**2)),
    # 50 rounds of a mixture of four Gaussians, and then their 107 scores in a linear machine.
    "fisher": Case("ridge(lambda=1, kernel=fisher(components=4))", "plain", "number", 1009, 1,
                   operations=lambda n: (n * (50 * 4 * 3 * ENTRY + 4 * 107**2), 107**2)),
}

CASES = MACHINES | RISKS | ONLINE | PROCESSES | SMOOTHERS | WRAPPERS | STEPS | KERNELS
