"""Trains SVMs on generated rows of awkward shapes, and prints each speed-up over the fastest peer beside the goal.

kernfit's time is the median of the fit_seconds of fresh processes. The peers run as in measure.py, with the rows in memory.
A shape is SHORT below the goal, or where the support vectors differ from the peer's by more than a twentieth.
"""

import argparse
import json
import statistics
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import sklearn.svm
import sklearnex.svm
from scipy import sparse
from sklearn.datasets import dump_svmlight_file
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics.pairwise import rbf_kernel

from harness import Record, kernfit_json, report
from measure import Array, timed

GOAL, RUNS = 4, 5
Rows = tuple[Array, Array]


def blobs(rows: int, columns: int, classes: int, spread: float) -> Rows:
    chance, y = np.random.default_rng(1), np.arange(rows) % classes
    return spread * chance.standard_normal((classes, columns))[y] + chance.standard_normal((rows, columns)), y


def wide(rows: int, columns: int, classes: int) -> Rows:
    """Twenty causes, seen through many noisy columns."""
    chance, (causes, y) = np.random.default_rng(2), blobs(rows, 20, classes, 0.5)
    return causes @ chance.standard_normal((20, columns)) / 20**0.5 + 0.5 * chance.standard_normal((rows, columns)), y


def texts(rows: int, words: int, classes: int, length: int) -> Rows:
    """Words of Zipf's frequencies, of which each class has its own for one in eight."""
    chance, y = np.random.default_rng(3), np.arange(rows) % classes
    frequency = 1 / np.arange(1, words + 1)
    drawn = chance.choice(words, (rows, length), p=frequency / frequency.sum())
    drawn = np.where(chance.random(drawn.shape) < 1 / 8, (7 * drawn + 50 + 131 * y[:, None]) % words, drawn)
    counts = sparse.csr_matrix((np.ones(drawn.size), (np.arange(rows).repeat(length), drawn.ravel())))
    return TfidfTransformer().fit_transform(counts).sorted_indices(), y


def curve(rows: int, columns: int) -> Rows:
    chance = np.random.default_rng(4)
    x = chance.standard_normal((rows, columns))
    return x, np.sin(2 * x[:, 0]) + x[:, 1] * (0.5 + 0.7 * x[:, -1]) + 0.4 * chance.standard_normal(rows)


def above(level: float, rows: int, columns: int) -> Rows:
    x, y = curve(rows, columns)
    return x, (y > level).astype(int)


def kernel_matrix(rows: int) -> Rows:
    x, y = above(0, rows, 8)
    return rbf_kernel(x, gamma=0.1), y


@dataclass
class Shape:
    rows: Callable[[], Rows]
    # The peers' settings, and those of them that run. scikit-learn is left out where it takes many times as long as oneDAL.
    settings: Record
    peers: tuple[str, ...] = ("oneDAL", "scikit-learn")
    machine: str = "SVC"

    @property
    def spec(self) -> str:
        kernels = {"rbf": "rbf(gamma={gamma})", "poly": "poly(degree={degree}, gamma={gamma}, offset={coef0})", "precomputed": "precomputed"}
        settings = "".join(f"{key}={self.settings[key]}, " for key in ("C", "nu", "epsilon", "class_weight") if key in self.settings)
        return f"raw | {self.machine}({settings}kernel={kernels[self.settings.get('kernel', 'rbf')].format(**self.settings)})"


SHAPES = {
    "200x10000": Shape(lambda: wide(200, 10_000, 4), {"C": 10, "gamma": 1e-4}),
    "3000x2000": Shape(lambda: wide(3000, 2000, 2), {"C": 10, "gamma": 4e-4}, ("oneDAL",)),
    "5000x500": Shape(lambda: wide(5000, 500, 10), {"C": 10, "gamma": 0.002}, ("oneDAL",)),
    "400-classes": Shape(lambda: blobs(3200, 20, 400, 1), {"C": 10, "gamma": 0.05}, ("scikit-learn",)),
    "texts": Shape(lambda: texts(5000, 50_000, 2, 80), {"C": 10, "gamma": 1}, ("oneDAL",)),
    "texts-20-classes": Shape(lambda: texts(4000, 30_000, 20, 60), {"C": 10, "gamma": 0.5}, ("oneDAL",)),
    "precomputed": Shape(lambda: kernel_matrix(1271), {"C": 3, "kernel": "precomputed"}, ("scikit-learn",)),
    "300-rows": Shape(lambda: above(0, 300, 10), {"C": 1, "gamma": 0.1}),
    "1000-rows": Shape(lambda: above(0, 1000, 20), {"C": 10, "gamma": 0.05}),
    "2000x100": Shape(lambda: wide(2000, 100, 3), {"C": 10, "gamma": 0.01}),
    "poly": Shape(lambda: above(0, 2000, 10), {"C": 1, "kernel": "poly", "degree": 3, "gamma": 0.1, "coef0": 1}),
    "svr": Shape(lambda: curve(2000, 10), {"C": 10, "epsilon": 0.1, "gamma": 0.1}, machine="SVR"),
    "nusvc": Shape(lambda: above(0, 2000, 10), {"nu": 0.4, "gamma": 0.1}, machine="NuSVC"),
    "rare-class": Shape(lambda: above(3, 10_000, 12), {"C": 10, "gamma": 0.08}),
}


def write(stem: Path, x: Array, y: Array) -> Path:
    path = stem.with_suffix(".libsvm" if sparse.issparse(x) else ".npy")
    if sparse.issparse(x):
        dump_svmlight_file(x, y, str(path), zero_based=False)
    else:
        np.save(path, np.column_stack([x, y]))
    return path


def time_peer(peer: str, shape: Shape, x: Array, y: Array) -> Record:
    module, rows = (sklearnex.svm, x.astype(np.float32)) if peer == "oneDAL" else (sklearn.svm, x)
    model, seconds = timed(lambda: getattr(module, shape.machine)(cache_size=2000, **shape.settings).fit(rows, y))
    return {"peer": peer, "seconds": seconds, "support_vectors": len(model.support_)}


def prepare(name: str, folder: Path) -> Record:
    """Returns the shape's file and its fastest peer, which a folder keeps between runs."""
    kept = folder / f"{name}.json"
    if not kept.exists():
        x, y = SHAPES[name].rows()
        best = min((time_peer(peer, SHAPES[name], x, y) for peer in SHAPES[name].peers), key=lambda result: result["seconds"])
        kept.write_text(json.dumps(best | {"file": write(folder / name, x, y).name}))
    return dict(json.loads(kept.read_text()))


def compare(kernfit: Path, name: str, folder: Path) -> bool:
    peer = prepare(name, folder)
    fits = [kernfit_json(kernfit, "fit", folder / peer["file"], "-m", SHAPES[name].spec, "-o", folder / "model.kf") for _ in range(RUNS)]
    seconds, support = statistics.median(fit["fit_seconds"] for fit in fits), fits[0]["support_vectors"]
    figures = (f"{1000 * seconds:.2f} ms, {peer['seconds'] / seconds:.1f}x {peer['peer']} (goal {GOAL}x); "
               f"{support} support vectors against {peer['support_vectors']}")
    return report(name, figures, peer["seconds"] >= GOAL * seconds and abs(support / peer["support_vectors"] - 1) <= 0.05)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("kernfit", type=Path, help="the kernfit binary")
    parser.add_argument("shapes", nargs="*", metavar="SHAPE", default=list(SHAPES), help=f"default: {' '.join(SHAPES)}")
    parser.add_argument("--reuse", type=Path, metavar="DIR", help="keep the rows and the peers' times here, for tuning")
    args = parser.parse_intermixed_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = args.reuse or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        held = [compare(args.kernfit.resolve(), name, folder) for name in args.shapes]
    sys.exit(not all(held))


if __name__ == "__main__":
    main()
