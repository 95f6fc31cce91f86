"""Compares the linear kernel with LIBLINEAR, as LinearSVC(loss="hinge"), in fitting time and primal objective.

Both solutions are scored here, by |w|^2 / 2 + C * (the sum of hinge losses).
"""

import timeit
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_svmlight_file
from sklearn.svm import LinearSVC

from harness import Bench, kernfit_json, main, median_seconds, report, run
from measure import Array

C = 1
OBJECTIVE_GOAL = 0.001  # the share by which kernfit's may exceed LIBLINEAR's


def primal(x: Array, y: Array, w: Array, b: float) -> float:
    margins = np.where(y == y.max(), 1, -1) * (x @ w + b)
    return float(w @ w / 2 + C * np.maximum(0, 1 - margins).sum())


def plane(bench: Bench, model: Path, width: int) -> tuple[Array, float]:
    """Returns w and b, from the model's scores at the origin and at each unit vector."""
    probes, scores = bench.scratch / "probes.libsvm", bench.scratch / "scores.csv"
    probes.write_text("0 1:0\n" + "".join(f"0 {j + 1}:1\n" for j in range(width)))
    run(bench.kernfit, "predict", model, probes, "-o", scores, "--quiet")
    score = pd.read_csv(scores)["score"].to_numpy()
    return score[1:] - score[0], score[0]


def measure(bench: Bench, name: str) -> bool:
    train, model = bench.input(f"{name}.train.libsvm"), bench.scratch / "model"
    x, y = load_svmlight_file(str(train), zero_based=False)
    x.indices, x.indptr = x.indices.astype(np.int32), x.indptr.astype(np.int32)  # all that LIBLINEAR takes
    peer = LinearSVC(loss="hinge", C=C, random_state=0)
    theirs = median_seconds(lambda: timeit.timeit(lambda: peer.fit(x, y), number=1))
    ours = median_seconds(lambda: kernfit_json(
        bench.kernfit, "fit", train, "-m", f"raw | svc(c={C}, kernel=linear)", "-o", model)["fit_seconds"])
    their_primal = primal(x, y, peer.coef_[0], peer.intercept_[0])
    excess = primal(x, y, *plane(bench, model, x.shape[1])) / their_primal - 1
    figures = (f"LIBLINEAR {theirs:.4f} s, primal {their_primal:.7g}; kernfit {ours:.4f} s, {theirs / ours:.2f}x "
               f"(goal 1x), primal {excess:+.4%} (goal at most {OBJECTIVE_GOAL:+.1%})")
    return report(name, figures, ours <= theirs and excess <= OBJECTIVE_GOAL)


if __name__ == "__main__":
    main(__doc__, ["sms", "adult", "sparse-1000000"], measure)
