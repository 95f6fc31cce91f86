"""The peers of survey.py that no library offers whole, written on NumPy as a careful user would."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import linalg
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.linear_model import LogisticRegression
from statsmodels.nonparametric.kernel_regression import KernelReg

from measure import Array, CholeskyGP, gaussian_sums

Kernel = Callable[[Array, Array], Array]
BLOCK_ROWS = 128  # a block of a kernel matrix then stays in the cache


def kernel_sums(kernel: Kernel, rows: Array, x: Array) -> Array:
    blocks = (kernel(rows[i:i + BLOCK_ROWS], x).sum(axis=1) for i in range(0, rows.shape[0], BLOCK_ROWS))
    return np.concatenate([np.ravel(block) for block in blocks])


@dataclass
class Centroid:
    kernel: Kernel

    def fit(self, x: Array, y: Array) -> Self:
        self.classes = np.unique(y)
        self.members = [x[y == c] for c in self.classes]
        self.bias = [-kernel_sums(self.kernel, rows, rows).mean() / rows.shape[0] / 2 for rows in self.members]
        return self

    def predict(self, x: Array) -> Array:
        scores = [kernel_sums(self.kernel, x, rows) / rows.shape[0] + bias for rows, bias in zip(self.members, self.bias)]
        return self.classes[np.argmax(scores, axis=0)]


@dataclass
class KernelLogistic:
    """Logistic regression on the rows of the kernel matrix's Cholesky factor, which is the exact kernel model."""

    kernel: Kernel
    c: float

    def fit(self, x: Array, y: Array) -> Self:
        gram = self.kernel(x, x)
        gram.flat[::len(gram) + 1] += 1e-8
        factor = linalg.cholesky(gram.T, lower=True, overwrite_a=True, check_finite=False)
        self.x, self.linear = x, LogisticRegression(C=self.c, max_iter=1000).fit(factor, y)
        self.alpha = linalg.solve_triangular(factor, self.linear.coef_.T, lower=True, trans="T", check_finite=False)
        return self

    def predict(self, x: Array) -> Array:
        scores = self.kernel(x, self.x) @ self.alpha + self.linear.intercept_
        return self.linear.classes_[scores.argmax(axis=1) if scores.shape[1] > 1 else (scores[:, 0] > 0).astype(int)]


@dataclass
class Parzen:
    """Gaussian windows: the log density without a target, else the mean of nearby numbers or the likeliest class."""

    bandwidth: float

    def fit(self, x: Array, y: Array) -> Self:
        self.x, self.y = x, y
        return self

    def predict(self, x: Array) -> Array:
        ones = np.ones((len(self.x), 1))
        if self.y is None:
            sums = gaussian_sums(self.x, x, self.bandwidth, ones / len(ones))[:, 0]
            return np.log(sums) - x.shape[1] / 2 * np.log(2 * np.pi * self.bandwidth**2)
        if self.y.dtype.kind == "i":
            return gaussian_sums(self.x, x, self.bandwidth, np.eye(self.y.max() + 1)[self.y]).argmax(axis=1)
        return np.divide(*gaussian_sums(self.x, x, self.bandwidth, np.column_stack([self.y, ones])).T)


@dataclass
class Histogram:
    bins: int

    def fit(self, x: Array, y: None) -> Self:
        self.density, self.edges = np.histogramdd(x, self.bins, density=True)
        return self

    def predict(self, x: Array) -> Array:
        cell = tuple(np.searchsorted(edges[1:-1], column, "right") for edges, column in zip(self.edges, x.T))
        inside = np.all([(edges[0] <= column) & (column <= edges[-1]) for edges, column in zip(self.edges, x.T)], axis=0)
        return np.log(self.density[cell] * inside + 1e-12)


@dataclass
class LocalLinear:
    bandwidth: float

    def fit(self, x: Array, y: Array) -> Self:
        self.model = KernelReg(y, x, "c" * x.shape[1], "ll", bw=[self.bandwidth] * x.shape[1], rng=0)
        return self

    def predict(self, x: Array) -> Array:
        return self.model.fit(x)[0]


@dataclass
class Asked:
    """A model that is asked for all that kernfit's predicts: `answer` computes that, and returns what is scored."""

    model: Any
    answer: Callable[[Any, Array], Array]

    def fit(self, x: Array, y: Array) -> Self:
        self.model.fit(x, y)
        return self

    def predict(self, x: Array) -> Array:
        return self.answer(self.model, x)


def with_sd(model: Any) -> Asked:
    return Asked(model, lambda m, x: m.predict(x, return_std=True)[0])


def with_probabilities(model: Any) -> Asked:
    return Asked(model, lambda m, x: m.classes_[m.predict_proba(x).argmax(axis=1)])


def exact_gp(gamma: float, noise: float) -> Asked:
    return with_sd(CholeskyGP(gamma, noise))


@dataclass
class Float32:
    """A model of oneDAL, which is fastest in single precision."""

    model: Any

    def fit(self, x: Array, y: Array) -> None:
        self.model.fit(x.astype(np.float32), y)

    def predict(self, x: Array) -> Array:
        return self.model.predict(x.astype(np.float32))


class Tame(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    def fit(self, x: Array, y: Array) -> Self:
        self.median_ = np.median(x, axis=0)
        self.spread_ = np.median(np.abs(x - self.median_), axis=0)
        return self

    def transform(self, x: Array) -> Array:
        return np.arcsinh((x - self.median_) / self.spread_)
