"""Times whole commands, starting, reading and writing included, against LIBSVM's.

kernfit runs both as svm-train and svm-predict and as fit and predict. LIBSVM gets a 2000 MB cache.
"""

import sys
from pathlib import Path

from harness import CASES, SVM_CASES, SVMS, Bench, Record, main, median_seconds, report, run

LIBSVM = Path(sys.executable).parent  # where setup puts it
GOAL = 4
# On a file this small a command's time is that of starting it, so the goal is a difference.
HEART: Record = {"model": "c-svc", "C": 1, "gamma": 0.08, "spec": "svc(c=1, kernel=rbf(gamma=0.08))"}
HEART_GOAL_SECONDS = 0.010
FLAGS = {"C": "-c", "nu": "-n", "epsilon": "-p", "gamma": "-g"}


def flags(case: Record) -> list[str]:
    settings = [word for key, flag in FLAGS.items() if key in case for word in (flag, str(case[key]))]
    return ["-q", "-m", "2000", "-s", str(list(SVMS).index(case["model"])), *settings]


def seconds(*command: str | Path) -> float:
    return median_seconds(lambda: run(*command).seconds)


def compare(name: str, peer: str, theirs: float, ours: dict[str, float]) -> bool:
    if name == "heart":
        cells = [f"{command} {s * 1000:.1f} ms" for command, s in ours.items()]
        figures = f"{peer} {theirs * 1000:.1f} ms; {'; '.join(cells)} (goal within {HEART_GOAL_SECONDS * 1000:.0f} ms)"
        return report(name, figures, max(ours.values()) <= theirs + HEART_GOAL_SECONDS)
    cells = [f"{command} {s:.3f} s, {theirs / s:.1f}x" for command, s in ours.items()]
    figures = f"{peer} {theirs:.3f} s; {'; '.join(cells)} (goal {GOAL}x)"
    return report(name, figures, theirs >= GOAL * max(ours.values()))


def measure(bench: Bench, name: str) -> bool:
    case = HEART if name == "heart" else CASES[name]
    train, test = bench.input(f"{name}.train.libsvm"), bench.input(f"{name}.test.libsvm")
    theirs, dropin, native, out = (bench.scratch / file for file in ("theirs", "dropin", "native", "out"))
    trains = compare(name, "LIBSVM trains", seconds(LIBSVM / "svm-train", *flags(case), train, theirs), {
        "svm-train": seconds(bench.kernfit, "svm-train", *flags(case), train, dropin),
        "fit": seconds(bench.kernfit, "fit", train, "-m", case["spec"], "-o", native, "--quiet")})
    predicts = compare(name, "LIBSVM predicts", seconds(LIBSVM / "svm-predict", test, theirs, out), {
        "svm-predict": seconds(bench.kernfit, "svm-predict", test, dropin, out),
        "predict": seconds(bench.kernfit, "predict", native, test, "-o", out.with_suffix(".csv"), "--quiet")})
    return trains and predicts


if __name__ == "__main__":
    main(__doc__, ["heart", *SVM_CASES], measure)
