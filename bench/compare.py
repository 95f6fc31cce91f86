"""Runs kernfit and its peers on the cases in cases.json, and prints each speed-up beside its goal.

    compare.py KERNFIT DATA [CASE...] [--reuse FILE]

A speed-up is the fastest peer's time over kernfit's, on the same matrices and the same machine.
A case's objective is that of LIBSVM 3.37, summed over class pairs.
--reuse keeps the peers' results in FILE between runs, for tuning; report figures from a run without it.
The exit status is 1 if a case misses its goal, a quality check or the peers' largest peak memory.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from harness import CASES, SVM_CASES, SVMS, Record, kernfit_json, script

SVM_MEAN_GOAL = {"fit": 10, "predict": 5}
RUNS = 3
# What a process may spend outside the times that it reports: on starting, and on each byte of the model file.
START_SECONDS, SECONDS_PER_BYTE = 0.1, 2e-8

# Whether kernfit's figure is as good as the peers' figures.
AS_GOOD: dict[str, Callable[[Any, list[Any]], bool]] = {
    "accuracy": lambda ours, theirs: ours >= min(theirs) - 0.003,
    "rmse": lambda ours, theirs: ours <= max(theirs) * 1.005,
    "novel_fraction": lambda ours, theirs: abs(ours - theirs[0]) <= 0.005,
    "mean_log_density": lambda ours, theirs: abs(ours - theirs[-1]) <= 1e-5,
    "log_marginal_likelihood": lambda ours, theirs: ours >= min(theirs) - 0.1,
    "cv_scores": lambda ours, theirs: len(ours) == len(theirs[0]) and all(
        abs(a - b) <= 0.015 for a, b in zip(ours, theirs[0])),
}


def peer_results(data: Path, name: str, store: Path | None) -> list[Record]:
    kept = store.read_text() if store and store.exists() else ""
    results = [result for result in map(json.loads, kept.splitlines()) if result["case"] == name]
    if results:
        return results
    lines = script("measure.py", data, name)
    if store:
        store.write_text(kept + lines)
    return [json.loads(line) for line in lines.splitlines()]


def our_result(kernfit: Path, data: Path, name: str) -> Record:
    with tempfile.TemporaryDirectory() as folder:
        script("measure.py", data, name, "--export", folder)
        stem, model = f"{folder}/{name}", f"{folder}/model"
        fits = [kernfit_json(kernfit, "fit", f"{stem}.train.libsvm", "-m", CASES[name]["spec"], "-o", model)
                for _ in range(RUNS)]
        evals = [kernfit_json(kernfit, "eval", model, f"{stem}.test.libsvm") for _ in range(RUNS)]
        allowance = START_SECONDS + SECONDS_PER_BYTE * os.path.getsize(model)
    return fits[0] | evals[0] | {
        "unreported_s": min(0.9 * fit["wall_s"] - fit["read_seconds"] - fit["fit_seconds"] for fit in fits) - allowance,
        "cv_scores": sorted(candidate["score"] for candidate in fits[0].get("candidates", [])),
        "fit_s": statistics.median(fit["fit_seconds"] for fit in fits),
        "predict_s": statistics.median(result["predict_seconds"] for result in evals),
        "peak_mb": max(result["peak_mb"] for result in fits + evals)}


def faults(case: Record, ours: Record, peers: list[Record]) -> Iterator[str]:
    """Yields what is wrong with a result, speed aside."""
    for key, as_good in AS_GOOD.items():
        if key in peers[0] and not (key in ours and as_good(ours[key], [peer[key] for peer in peers])):
            yield f"{key} {ours.get(key)} against {peers[0][key]}"
    key = "log_marginal_likelihood"
    if case["model"] in ("gp", "gp-classifier") and ours.get(key, 0) > peers[0][key] + 0.1:
        yield f"{key} {ours.get(key)} against {peers[0][key]}, with the same fixed kernel"
    tolerance = 1e-3 if case["model"] == "nu-svc" else 1e-4  # nu-SVC's objective is divided by the squared margin
    if "objective" in case and abs(ours.get("objective", 0) / case["objective"] - 1) > tolerance:
        yield f"objective {ours.get('objective')} against {case['objective']}"
    if not ours.get("converged", case["model"] not in SVMS):
        yield "not converged"
    if ours["unreported_s"] > 0:
        yield "fit takes longer than read_seconds and fit_seconds say"
    peak = max(peer["peak_mb"] for peer in peers)
    if ours["peak_mb"] > peak:
        yield f"{ours['peak_mb']} MB against {peak}"


def seconds(result: Record, step: str) -> float:
    """The time of "fit", "predict" or "fit+predict"."""
    return sum(float(result[f"{part}_s"]) for part in step.split("+"))


def compare(kernfit: Path, data: Path, name: str, store: Path | None) -> tuple[dict[str, float], bool]:
    """Prints one case's line, and returns its speed-ups and whether it holds."""
    case, ours, peers = CASES[name], our_result(kernfit, data, name), peer_results(data, name, store)
    speedups, cells, short = {}, [], list(faults(case, ours, peers))
    for step, goal in case["goal"].items():
        best = min(peers, key=lambda peer: seconds(peer, step))
        speedups[step] = seconds(best, step) / seconds(ours, step)
        cells.append(f"{step} {seconds(ours, step):.4f} s, {speedups[step]:.1f}x {best['peer']} (goal {goal}x)")
        if speedups[step] < goal:
            short.append(f"{step} too slow")
    print(f"{name:18}", "; ".join(cells), f"{ours['peak_mb']} MB", *(f"SHORT: {why}" for why in short),
          sep="  ", flush=True)
    return speedups, not short


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("kernfit", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("cases", nargs="*", metavar="CASE")
    parser.add_argument("--reuse", type=Path, metavar="FILE")
    args = parser.parse_intermixed_args()
    speedups: dict[str, dict[str, float]] = {}
    short = []
    for name in args.cases or CASES:
        try:
            speedups[name], holds = compare(args.kernfit.resolve(), args.data, name, args.reuse)
        except subprocess.CalledProcessError as error:
            print(f"{name:18}  SHORT: {error}", flush=True)
            holds = False
        if not holds:
            short.append(name)
    summary = []
    if all(name in speedups for name in SVM_CASES):
        for step, goal in SVM_MEAN_GOAL.items():
            mean = statistics.geometric_mean(speedups[name][step] for name in SVM_CASES)
            summary.append(f"SVM {step} {mean:.1f}x (goal {goal}x)")
            if mean < goal:
                short.append(f"mean {step}")
    print(*summary, f"short: {', '.join(short) or 'none'}", sep="; ")
    sys.exit(bool(short))


if __name__ == "__main__":
    main()
