"""Times the peers on the cases in cases.json and prints one JSON line per case and peer.

    measure.py DATA --list                  the cases and the peers that run each
    measure.py DATA [CASE...]               fit and predict times, peak memory and quality
    measure.py DATA CASE... --export DIR    the exact matrices the peers get, as CASE.{train,test}.libsvm

Times cover fit and predict on data already in memory. Each peer runs in a process of its own,
on all cores, with tolerance 1e-3. scikit-learn gets a 2000 MB kernel cache. oneDAL gets float32
inputs, its fastest form, and runs with 200 and with 2000 MB. The kernel is exp(-gamma * |x-y|^2).
A case with a grid is cross-validated on five folds (row i is in fold i mod 5), then refitted.
"""

import argparse
import gzip
import importlib
import json
import os
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd
from scipy import linalg, sparse
from sklearn.datasets import dump_svmlight_file, load_svmlight_files
from sklearn.metrics.pairwise import rbf_kernel

from harness import CASES, SVMS, Record

Array = Any  # a NumPy array, or a SciPy sparse matrix where the rows are text
Fit = Callable[[Array, Array], Any]
Predict = Callable[[Any, Array], Array]
Result = TypeVar("Result")

FASHION = Path("/usr/share/datasets/fashion-mnist")  # Debian's dataset-fashion-mnist
CLASSIFIERS = {"c-svc", "nu-svc", "gp-classifier"}
REPEAT_UNDER_SECONDS = 5
# OPENBLAS_CORETYPE and its like pin OpenBLAS to an older processor's kernels, which would slow the peers.
PEER_ENV = {key: value for key, value in os.environ.items() if not key.startswith("OPENBLAS_")}
# Where kernfit is held to AVX2, so are the peers.
ONLY_AVX2 = os.environ.get("KERNFIT_SIMD", "").lower() == "avx2"
if ONLY_AVX2:
    PEER_ENV |= {"OPENBLAS_CORETYPE": "Haswell", "MKL_ENABLE_INSTRUCTIONS": "AVX2",
                 "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR"}


def read(data: Path, name: str) -> tuple[Array, ...]:
    """Returns train X, train y, test X, test y. A table's last column is its target."""
    if name == "fashion":
        def idx(file: str, offset: int) -> Array:
            return np.frombuffer(gzip.open(FASHION / file).read(), np.uint8, offset=offset)
        return tuple(part for split in ("train", "t10k") for part in (
            idx(f"{split}-images-idx3-ubyte.gz", 16).reshape(-1, 784) / 255,
            idx(f"{split}-labels-idx1-ubyte.gz", 8)))
    if (data / f"{name}.train.libsvm.gz").exists():
        x, y, xt, yt = load_svmlight_files([str(data / f"{name}.{s}.libsvm.gz") for s in ("train", "test")])
        return x.toarray(), y, xt.toarray(), yt  # every peer is faster on the dense form
    train, test = (pd.read_csv(data / f"{name}.{s}.csv.gz", keep_default_na=False) for s in ("train", "test"))
    y, yt = train.iloc[:, -1].to_numpy(), test.iloc[:, -1].to_numpy()
    if y.dtype == object:
        names = np.unique(np.concatenate([y, yt]))
        y, yt = np.searchsorted(names, y), np.searchsorted(names, yt)
    if "text" in train:
        from sklearn.feature_extraction.text import TfidfVectorizer
        words = TfidfVectorizer().fit(train.text)
        return words.transform(train.text).sorted_indices(), y, words.transform(test.text).sorted_indices(), yt
    return train.iloc[:, :-1].to_numpy(float), y, test.iloc[:, :-1].to_numpy(float), yt


def load(data: Path, case: Record) -> tuple[Array, Array, Array, Array]:
    x, y, xt, yt = read(data, case["data"])
    rows, columns = case.get("rows"), case.get("columns")
    x, y, xt = x[:rows, :columns], y[:rows], xt[:, :columns]
    if case.get("standardize"):
        mean, scale = x.mean(0), x.std(0)
        scale[scale == 0] = 1
        x, xt = (x - mean) / scale, (xt - mean) / scale
    if not sparse.issparse(x):
        x, xt = np.ascontiguousarray(x), np.ascontiguousarray(xt)
    return x, y, xt, yt


def peers_of(case: Record) -> list[str]:
    if case["model"] == "nadaraya-watson":
        return ["statsmodels", "numpy"]
    if case["model"] in ("kde", "gp"):
        return ["sklearn", "numpy"]
    if case["model"] in SVMS and case["model"] != "one-class":
        return ["sklearn", "onedal-200", "onedal-2000"]
    return ["sklearn"]


def gaussian_sums(x: Array, xt: Array, bandwidth: float, weights: Array) -> Array:
    """Blocked BLAS evaluation of sum_i weights_i * exp(-|t - x_i|^2 / (2 h^2))."""
    return np.vstack([rbf_kernel(xt[i:i + 64], x, gamma=0.5 / bandwidth**2) @ weights
                      for i in range(0, len(xt), 64)])


class CholeskyGP:
    """Gaussian process regression straight on BLAS and LAPACK."""

    def __init__(self, gamma: float, noise: float) -> None:
        self.gamma, self.noise = gamma, noise

    def fit(self, x: Array, y: Array) -> Self:
        gram = rbf_kernel(x, gamma=self.gamma)
        gram.flat[::len(x) + 1] += self.noise
        self.x, self.factor = x, linalg.cholesky(gram.T, lower=True, overwrite_a=True, check_finite=False)
        self.alpha = linalg.cho_solve((self.factor, True), y, check_finite=False)
        self.log_marginal_likelihood_value_ = (
            -y @ self.alpha / 2 - np.log(self.factor.diagonal()).sum() - len(x) / 2 * np.log(2 * np.pi))
        return self

    def predict(self, xt: Array, return_std: bool) -> tuple[Array, Array]:
        cross = rbf_kernel(xt, self.x, gamma=self.gamma)
        mean = cross @ self.alpha
        v = linalg.solve_triangular(self.factor, cross.T, lower=True, overwrite_b=True, check_finite=False)
        return mean, np.sqrt(1 - np.einsum("ij,ij->j", v, v))


def searched(model: Any, grid: Record, peer: str) -> Fit:
    """Returns fit(x, y) -> the finished search. LIBSVM uses one core, so it gets a process per core."""
    from sklearn.model_selection import GridSearchCV, PredefinedSplit
    jobs = -1 if peer == "sklearn" else None
    return lambda x, y: GridSearchCV(model, grid, cv=PredefinedSplit(np.arange(len(y)) % 5), n_jobs=jobs).fit(x, y)


def estimator(case: Record, peer: str, width: int) -> tuple[Fit, Predict]:
    """Returns fit(x, y) -> model and predict(model, xt) -> values."""
    from sklearn import gaussian_process as gp
    from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel
    kind = case["model"]
    if kind in SVMS:
        svm = importlib.import_module("sklearn.svm" if peer == "sklearn" else "sklearnex.svm")
        settings = {k: case[k] for k in ("C", "nu", "epsilon", "gamma") if k in case}
        model = getattr(svm, SVMS[kind])(cache_size=200 if peer == "onedal-200" else 2000, **settings)
        return searched(model, case["grid"], peer) if "grid" in case else model.fit, lambda m, xt: m.predict(xt)
    if kind == "gp" and peer == "numpy":
        return CholeskyGP(case["gamma"], case["noise"]).fit, lambda m, xt: m.predict(xt, return_std=True)[0]
    if kind == "kernel-ridge":
        from sklearn.kernel_ridge import KernelRidge
        return KernelRidge(alpha=case["lambda"], kernel="rbf", gamma=case["gamma"]).fit, lambda m, xt: m.predict(xt)
    if kind in ("gp", "gp-ard"):
        model = (gp.GaussianProcessRegressor(RBF((2 * case["gamma"]) ** -0.5), alpha=case["noise"], optimizer=None)
                 if kind == "gp" else
                 gp.GaussianProcessRegressor(ConstantKernel() * RBF(np.ones(width)) + WhiteKernel(0.1)))
        return model.fit, lambda m, xt: m.predict(xt, return_std=True)[0]
    if kind == "gp-classifier":
        prior = case["variance"] * RBF((2 * case["gamma"]) ** -0.5)
        return gp.GaussianProcessClassifier(prior, optimizer=None).fit, lambda m, xt: m.predict_proba(xt).argmax(1)
    h = case["bandwidth"]
    if kind == "kde" and peer == "sklearn":
        from sklearn.neighbors import KernelDensity
        return lambda x, y: KernelDensity(bandwidth=h, rtol=1e-6).fit(x), lambda m, xt: m.score_samples(xt)
    if kind == "kde":
        norm = width / 2 * np.log(2 * np.pi * h * h)
        return (lambda x, y: x,
                lambda x, xt: np.log(gaussian_sums(x, xt, h, np.full((len(x), 1), 1 / len(x)))[:, 0]) - norm)
    if peer == "statsmodels":
        from statsmodels.nonparametric.kernel_regression import KernelReg
        return lambda x, y: KernelReg(y, x, "c" * width, reg_type="lc", bw=[h] * width), lambda m, xt: m.fit(xt)[0]
    return (lambda x, y: (x, np.column_stack([y, np.ones(len(y))])),
            lambda m, xt: np.divide(*gaussian_sums(m[0], xt, h, m[1]).T))


def timed(call: Callable[[], Result]) -> tuple[Result, float]:
    """Returns the result and the median time: of three runs where one is quick, else of one."""
    seconds: list[float] = []
    while len(seconds) < 3 and (not seconds or seconds[0] < REPEAT_UNDER_SECONDS):
        start = time.perf_counter()
        result = call()
        seconds.append(time.perf_counter() - start)
    return result, round(statistics.median(seconds), 5)


def quality(case: Record, model: Any, predicted: Array, yt: Array) -> Record:
    kind = case["model"]
    out: Record = {}
    if "grid" in case:
        out["cv_scores"] = np.sort(model.cv_results_["mean_test_score"])
    elif kind in SVMS:
        out["support_vectors"] = len(model.support_)
    if kind.startswith("gp"):
        out["log_marginal_likelihood"] = round(float(model.log_marginal_likelihood_value_), 3)
    if kind in CLASSIFIERS:
        out["accuracy"] = float(np.mean(predicted == yt))
    elif kind == "one-class":
        out["novel_fraction"] = float(np.mean(predicted < 0))
    elif kind == "kde":
        out["mean_log_density"] = float(np.mean(predicted))
    else:
        out["rmse"] = float(np.sqrt(np.mean((predicted - yt) ** 2)))
    return {key: np.round(value, 6).tolist() for key, value in out.items()}


def check_avx2(peer: str) -> None:
    """Exits if a library that the peer has loaded runs AVX-512 all the same."""
    from threadpoolctl import threadpool_info
    paths = [f"OpenBLAS for {pool['architecture']}" for pool in threadpool_info()
             if pool["internal_api"] == "openblas" and pool["architecture"] != "Haswell"]
    paths += {f"NumPy for {loop['current']}" for loops in np.lib.introspect.opt_func_info().values()
              for loop in loops.values() if "V4" in loop["current"] or "AVX512" in loop["current"]}
    if peer.startswith("onedal") and "GenuineIntel" in (cpu := Path("/proc/cpuinfo").read_text()) and "avx512f" in cpu:
        paths.append("oneDAL, which has no setting for it")
    if paths:
        sys.exit(f"not limited to AVX2: {', '.join(paths)}")


def measure(data: Path, name: str, peer: str) -> Record:
    case = CASES[name]
    x, y, xt, yt = load(data, case)
    if peer.startswith("onedal"):
        x, xt = x.astype(np.float32), xt.astype(np.float32)
    fit, predict = estimator(case, peer, x.shape[1])
    if ONLY_AVX2:
        check_avx2(peer)
    model, fit_seconds = timed(lambda: fit(x, y))
    predicted, predict_seconds = timed(lambda: predict(model, xt))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    return {"case": name, "peer": peer, "fit_s": fit_seconds, "predict_s": predict_seconds, "peak_mb": peak,
            **quality(case, model, predicted, yt)}


def export(folder: Path, name: str, x: Array, y: Array, xt: Array, yt: Array) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    dump_svmlight_file(x, y, str(folder / f"{name}.train.libsvm"), zero_based=False)
    dump_svmlight_file(xt, yt, str(folder / f"{name}.test.libsvm"), zero_based=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("cases", nargs="*", metavar="CASE")
    parser.add_argument("--list", action="store_true")
    parser.add_argument("--peer", help=argparse.SUPPRESS)
    parser.add_argument("--export", type=Path, metavar="DIR")
    args = parser.parse_intermixed_args()
    for name in args.cases or CASES:
        if args.list:
            print(name, *peers_of(CASES[name]))
        elif args.export:
            export(args.export, name, *load(args.data, CASES[name]))
        elif args.peer:
            print(json.dumps(measure(args.data, name, args.peer)), flush=True)
        else:
            for peer in peers_of(CASES[name]):
                subprocess.run([sys.executable, __file__, args.data, name, "--peer", peer], check=True, env=PEER_ENV)


if __name__ == "__main__":
    main()
