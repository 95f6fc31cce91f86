"""Writes the inputs of the benchmarks: inputs.py DATA DIR NAME...

A case of cases.json, heart, fashion-all, sparse-ROWS and dense-ROWS give NAME.{train,test}.libsvm.
friedman-ROWS gives NAME.{train,test}.csv, and table-ROWS gives NAME.csv. Generated rows are the same on every run.
"""

import argparse
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.datasets import make_friedman1
from sklearn.preprocessing import normalize

from harness import CASES
from measure import Array, export, load

TEST_ROWS = 10_000


def documents(rows: int) -> tuple[Array, Array]:
    """Rows like text: unit length, 30 draws from 100,000 words of Zipf frequencies, and a noisy linear class."""
    words, draws, random = 100_000, 30, np.random.default_rng(1)
    index = (words ** random.random(rows * draws)).astype(np.int32) - 1
    x = sparse.csr_matrix((np.ones(len(index)), index, np.arange(rows + 1, dtype=np.int32) * draws), (rows, words))
    x.sum_duplicates()
    x = normalize(x)
    x.data = x.data.round(4)
    score = x @ random.standard_normal(words) + 0.2 * random.standard_normal(rows)
    return x, np.where(score > np.median(score), 1, -1)


def clusters(rows: int) -> tuple[Array, Array]:
    """Rows of 20 columns around 64 centres that overlap a little, half of them in each class."""
    random = np.random.default_rng(2)
    centres, centre = random.standard_normal((64, 20)), random.integers(64, size=rows)
    return (centres[centre] + random.standard_normal((rows, 20))).round(5), centre % 2


def friedman(rows: int) -> pd.DataFrame:
    """Friedman's first test function (1991) of five uniform columns, with three idle ones and noise of variance 1."""
    x, y = make_friedman1(rows, n_features=8, noise=1, random_state=3)
    return pd.DataFrame(x).add_prefix("x").assign(y=y).round(5)


def write(data: Path, folder: Path, name: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    kind, _, rows = name.partition("-")
    if name in CASES:
        export(folder, name, *load(data, CASES[name]))
    elif name == "fashion-all":
        export(folder, name, *load(data, {"data": "fashion"}))
    elif name == "heart":
        for split in ("train", "test"):
            shutil.copyfile(data / "heart.libsvm", folder / f"heart.{split}.libsvm")
    elif kind == "friedman":
        table = friedman(TEST_ROWS + int(rows))
        table[TEST_ROWS:].to_csv(folder / f"{name}.train.csv", index=False)
        table[:TEST_ROWS].to_csv(folder / f"{name}.test.csv", index=False)
    elif kind == "table":
        x, y = clusters(int(rows))
        pd.DataFrame(x).add_prefix("x").assign(y=y).to_csv(folder / f"{name}.csv", index=False)
    elif kind in ("sparse", "dense"):
        n = int(rows)
        x, y = (documents if kind == "sparse" else clusters)(n + TEST_ROWS)
        export(folder, name, x[:n], y[:n], x[n:], y[n:])
    else:
        raise SystemExit(f"there is no input named {name}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="+", metavar="NAME")
    args = parser.parse_args()
    for name in args.names:
        write(args.data, args.folder, name)
