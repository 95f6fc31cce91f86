"""Quality and time of `kernfit fit` and `kernfit cv` with no spec, on the raw files."""

import csv
import random
from dataclasses import dataclass
from pathlib import Path

from harness import Bench, Record, kernfit_json, main, report


@dataclass
class Goal:
    """Bounds on one figure, on the test file or else in cross-validation."""

    figure: str
    least: float = 0
    most: float = float("inf")
    target: str | None = None


GOALS = {
    "svmguide1": Goal("accuracy", least=0.965),
    "usps": Goal("accuracy", least=0.95),
    "letter": Goal("accuracy", least=0.97),
    "shuttle": Goal("accuracy", least=0.998),
    "spam": Goal("accuracy", least=0.94),
    "sms": Goal("accuracy", least=0.982),
    "pima": Goal("log_loss", most=0.49),
    "income": Goal("accuracy", least=0.34, target="INCOME"),
    "pima-shuffled": Goal("roc_auc", most=0.56),
    "adult": Goal("accuracy"),
    "heart": Goal("accuracy"),
    "promoters": Goal("accuracy"),
    "kin40k": Goal("rmse"),
    "elevators": Goal("rmse"),
    "co2": Goal("rmse"),
}


def shuffle_targets(source: Path, copy: Path) -> Path:
    with source.open(newline="") as file:
        header, *rows = csv.reader(file)
    targets = random.Random(1).sample([row[-1] for row in rows], len(rows))
    with copy.open("w", newline="") as file:
        csv.writer(file).writerows([header, *([*row[:-1], target] for row, target in zip(rows, targets))])
    return copy


def measure(bench: Bench, name: str) -> bool:
    goal = GOALS[name]
    *tests, train = sorted(bench.data.glob(name.removesuffix("-shuffled") + ".*"))
    if name.endswith("-shuffled"):
        train = shuffle_targets(train, bench.scratch / train.name)
    flags = ["--target", goal.target] if goal.target else []
    fit = kernfit_json(bench.kernfit, "fit", train, *flags, *(f"--test={test}" for test in tests))
    scores: Record = fit["test"] if tests else kernfit_json(bench.kernfit, "cv", train, *flags)
    value, estimate = scores[goal.figure], fit["validation"]
    figures = (
        f"{'test' if tests else 'cv'} {goal.figure} {value:.4f}  expected {estimate['metric']} {estimate['score']:.4f}"
        f"  fit {fit['fit_seconds']:.2f} s  {fit['spec']}"
    )
    return report(name, figures, goal.least <= value <= goal.most)


if __name__ == "__main__":
    main(__doc__, list(GOALS), measure)
