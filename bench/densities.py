"""Compares densities on a grid with KDEpy's FFT, and choosing bandwidths by cross-validation with statsmodels.

grid-COLUMNS: a million generated rows. kernfit's time is that of the fit and of the grid. Errors are shares
of the highest density, against the exact sum at some points of each tool's own grid.
cv-kde-COLUMNS, cv-nw-COLUMNS: a thousand generated rows. Both choices are scored here, by leaving out one row at a time.
"""

import time
import timeit
from pathlib import Path

import numpy as np
import pandas as pd
from KDEpy import FFTKDE
from statsmodels.nonparametric.kernel_density import KDEMultivariate
from statsmodels.nonparametric.kernel_regression import KernelReg

from harness import Bench, Record, kernfit_json, main, median_seconds, report
from measure import Array

GRID_ROWS, GRID_POINTS, BANDWIDTH, ERROR_GOAL = 1_000_000, {1: 1024, 2: 256}, 0.1, 1e-6
CV_ROWS, CV_GOAL, LOSS_GOAL = 1000, 20, 1e-3


def clusters(rows: int, columns: int) -> Array:
    random = np.random.default_rng(0)
    return np.where(random.random((rows, 1)) < 0.7, random.normal(size=(rows, columns)), random.normal(3, 0.5, (rows, columns)))


def fit(bench: Bench, table: Path, spec: str) -> Record:
    return kernfit_json(bench.kernfit, "fit", table, "-m", spec, "-o", bench.scratch / "model")


def grid_error(x: Array, points: Array, density: Array) -> float:
    chosen = [int(density.argmax()), *np.random.default_rng(0).choice(len(points), 30, p=density / density.sum())]
    exact = np.array([np.exp(-np.square(x - points[k]).sum(axis=1) / (2 * BANDWIDTH**2)).mean() for k in chosen])
    exact /= (2 * np.pi * BANDWIDTH**2) ** (x.shape[1] / 2)
    return float(np.abs(density[chosen] - exact).max() / exact.max())


def grid(bench: Bench, name: str, columns: int) -> bool:
    x, table, count = clusters(GRID_ROWS, columns), bench.scratch / "rows.npy", GRID_POINTS[columns]
    np.save(table, x)

    def theirs() -> tuple[Array, Array]:
        points, density = FFTKDE(bw=BANDWIDTH).fit(x).evaluate((count,) * columns)
        return points.reshape(-1, columns), density

    def inspect() -> Record:
        return kernfit_json(bench.kernfit, "inspect", bench.scratch / "model", "--grid", str(count))

    their_seconds = median_seconds(lambda: timeit.timeit(theirs, number=1))
    seconds = median_seconds(lambda: fit(bench, table, f"kde(bandwidth={BANDWIDTH})")["fit_seconds"] + inspect()["predict_seconds"])
    ours = pd.DataFrame(inspect()["grid"]).to_numpy()
    error = grid_error(x, ours[:, :-1], ours[:, -1])
    figures = (f"KDEpy {their_seconds:.4f} s, error {grid_error(x, *theirs()):.1e}; kernfit {seconds:.4f} s, "
               f"{their_seconds / seconds:.1f}x (goal 1x), error {error:.1e} (goal {ERROR_GOAL:.0e})")
    return report(name, figures, seconds <= their_seconds and error <= ERROR_GOAL)


def held_out_loss(x: Array, y: Array | None, bandwidth: Array) -> float:
    """Returns minus the mean log density or, with a target, the logarithm of the mean squared error."""
    windows = np.exp(-np.square((x[:, None] - x) / bandwidth).sum(axis=2) / 2)
    np.fill_diagonal(windows, 0)
    if y is None:
        return float(-np.log(windows.sum(axis=1) / (len(x) - 1) / np.prod(np.sqrt(2 * np.pi) * bandwidth)).mean())
    return float(np.log(np.square(windows @ y / windows.sum(axis=1) - y).mean()))


def cross_validation(bench: Bench, name: str, model: str, columns: int) -> bool:
    x, table = clusters(CV_ROWS, columns), bench.scratch / "rows.csv"
    y = np.sin(2 * x[:, 0]) + x[:, -1] / 2 + np.random.default_rng(1).normal(0, 0.3, CV_ROWS) if model == "nw" else None
    pd.DataFrame(x if y is None else np.column_stack([x, y])).add_prefix("x").to_csv(table, index=False)
    start = time.perf_counter()
    peer = KDEMultivariate(x, "c" * columns, "cv_ml") if y is None else KernelReg(y, x, "c" * columns, "lc", "cv_ls")
    their_seconds = time.perf_counter() - start
    seconds = median_seconds(lambda: fit(bench, table, f"{model}(rule=cv)")["fit_seconds"])
    written = fit(bench, table, f"{model}(rule=cv)")["spec"].split("=")[1].strip("[])")
    excess = held_out_loss(x, y, np.array(written.split(","), float)) - held_out_loss(x, y, np.abs(peer.bw))
    figures = (f"statsmodels {their_seconds:.3f} s; kernfit {seconds:.4f} s, {their_seconds / seconds:.0f}x "
               f"(goal {CV_GOAL}x), loss {excess:+.1e} (goal at most {LOSS_GOAL:+.0e})")
    return report(name, figures, their_seconds >= CV_GOAL * seconds and excess <= LOSS_GOAL)


def measure(bench: Bench, name: str) -> bool:
    *kind, columns = name.split("-")
    return grid(bench, name, int(columns)) if kind == ["grid"] else cross_validation(bench, name, kind[1], int(columns))


if __name__ == "__main__":
    main(__doc__, ["grid-1", "grid-2", "cv-kde-1", "cv-kde-2", "cv-nw-1", "cv-nw-2"], measure)
