"""The generated inputs of survey.py. Each shape is a view of the same few hidden causes, which also decide the target.

Rows of numbers have a total variance of about 1, so that one written kernel width suits every shape.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.datasets import dump_svmlight_file, load_svmlight_file
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import normalize

from measure import Array

CAUSES, MANY_CLASSES, COPIES, WORDS, WORDS_IN_A_ROW, LETTERS = 4, 31, 23, 20_011, 41, 47
COLUMNS = {"line": 1, "plane": 2, "plain": 13, "repeated": 13, "wide": 419}
SHAPES = [*COLUMNS, "sparse", "counts", "mixed", "text", "letters", "matrix"]


def chance(purpose: int) -> np.random.Generator:
    return np.random.default_rng([9, purpose])


def numbers(causes: Array, columns: int) -> Array:
    mixed = causes @ normalize(chance(1).standard_normal((CAUSES, columns)), axis=0)
    return (mixed + 0.3 * chance(2).laplace(size=mixed.shape)) / np.sqrt(1.2 * columns)


def word_numbers(causes: Array, words: int, length: int) -> Array:
    """Zipf's frequencies, within a topic for each sign of each cause."""
    topics = np.hstack([causes, -causes])[:, None] + chance(3).gumbel(size=(len(causes), length, 2 * CAUSES))
    ranks = (words // (2 * CAUSES)) ** chance(4).random((len(causes), length))
    return (ranks.astype(int) - 1) * 2 * CAUSES + topics.argmax(axis=2)


def columns_of(shape: str, causes: Array, train_rows: int) -> Array:
    if shape in COLUMNS:
        x = numbers(causes, COLUMNS[shape]) if COLUMNS[shape] > CAUSES else causes[:, :COLUMNS[shape]] / np.sqrt(COLUMNS[shape])
        return pd.DataFrame(x).add_prefix("x")
    if shape == "sparse":
        index = word_numbers(causes, WORDS, WORDS_IN_A_ROW).ravel().astype(np.int32)
        rows = np.arange(len(causes), dtype=np.int32).repeat(WORDS_IN_A_ROW)
        x = normalize(sparse.csr_matrix((np.ones(len(index)), (rows, index)), (len(causes), WORDS)))
        x.data = x.data.round(5)
        return x
    if shape == "counts":
        return pd.DataFrame(normalize(chance(5).poisson(np.exp(1 + 5 * numbers(causes, 29))), "l1")).add_prefix("x")
    if shape == "mixed":
        table = pd.DataFrame(numbers(causes, 7)).add_prefix("x").mask(chance(6).random((len(causes), 7)) < 0.1)
        return table.assign(**{f"kind{k}": [f"level {round(3 * c)}" for c in causes[:, k]] for k in range(CAUSES)})
    if shape == "text":
        return pd.DataFrame({"text": [" ".join(f"w{w:x}" for w in row) for row in word_numbers(causes, WORDS, WORDS_IN_A_ROW)]})
    if shape == "letters":
        return pd.DataFrame({"text": ["".join("acdefghiklmnpqrs"[w] for w in row) for row in word_numbers(causes, 24, LETTERS)]})
    x = numbers(causes, COLUMNS["plain"])
    return pd.DataFrame(rbf_kernel(x, x[:train_rows], gamma=1)).add_prefix("x")


def many_classes(causes: Array) -> Array:
    return (causes @ normalize(chance(7).standard_normal((MANY_CLASSES, CAUSES))).T).argmax(axis=1)


def number(causes: Array) -> Array:
    return np.sin(2 * causes[:, 0]) + causes[:, 1] + causes[:, 2] * causes[:, 3] / 2


TARGETS: dict[str, Callable[[Array], Array] | None] = {
    "two": lambda causes: (number(causes) > 0.2).astype(int), "many": many_classes, "number": number, "novelty": None, "density": None}


@dataclass(frozen=True)
class Input:
    """A training file of `rows` rows, and a test file of a third as many."""

    shape: str
    target: str
    rows: int

    @property
    def test_rows(self) -> int:
        return self.rows // 3

    def path(self, folder: Path, split: str) -> Path:
        return folder / f"{self.shape}-{self.target}-{self.rows}.{split}.{'libsvm' if self.shape == 'sparse' else 'csv'}"

    def write(self, folder: Path) -> None:
        if self.path(folder, "test").exists():
            return
        causes = chance(0).standard_normal((self.rows + self.test_rows, CAUSES))
        x = columns_of(self.shape, causes, self.rows)
        if self.shape == "repeated":
            drawn = chance(8).integers(self.rows // COPIES + 20, size=len(causes))
            x, causes = x.iloc[drawn], causes[drawn]
        target = TARGETS[self.target]
        y = target(causes + 0.15 * chance(9).standard_normal(causes.shape)).round(5) if target else np.zeros(len(causes))
        for split, rows in {"train": slice(self.rows), "test": slice(self.rows, None)}.items():
            if self.shape == "sparse":
                dump_svmlight_file(x[rows], y[rows], str(self.path(folder, split)), zero_based=False)
            else:
                (x[rows].assign(y=y[rows]) if target else x[rows]).round(6).to_csv(self.path(folder, split), index=False)

    def read(self, folder: Path, split: str) -> tuple[Array, Array]:
        """Returns the rows and the target as a user of scikit-learn would read them."""
        if self.shape == "sparse":
            x, y = load_svmlight_file(str(self.path(folder, split)), n_features=WORDS, zero_based=False)
            x.indices, x.indptr = x.indices.astype(np.int32), x.indptr.astype(np.int32)
            return x, y
        table = pd.read_csv(self.path(folder, split))
        y = table.pop("y").to_numpy() if TARGETS[self.target] else None
        return table if self.shape == "mixed" else table.text.to_numpy() if "text" in table else np.ascontiguousarray(table), y
