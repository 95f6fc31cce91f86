"""Checks a kernfit that was built with -tags cuda. It has not yet run on a GPU.

An SVM case must reach the CPU's objective. From 15,000 rows on, its whole command is also timed against that of
thundersvm-train, which must be on the PATH. The goals of fashion-all, kin40k-all and dense-ROWS are for an H100, start-up aside.
"""

import shutil
import subprocess
from pathlib import Path

from commands import flags, seconds
from harness import CASES, SVM_CASES, Bench, Record, kernfit_json, main, report
from large import DENSE_SPEC

OBJECTIVE_TOLERANCE, LARGE_ROWS, GOAL = 1e-4, 15_000, 3
GP_SPEC = "gp(kernel=1*rbf(gamma=0.2), noise=0.01, mean=0, exact=true)"


def fit(bench: Bench, train: Path, spec: str, device: str = "cuda") -> Record:
    return kernfit_json(bench.kernfit, "fit", train, "-m", spec, "-o", bench.scratch / "model", "--memory", "16GB", "--quiet", device=device)


def machine(bench: Bench, name: str) -> bool:
    case, train = CASES[name], bench.input(f"{name}.train.libsvm")
    cpu, gpu = fit(bench, train, case["spec"], "cpu"), fit(bench, train, case["spec"])
    error = abs(gpu["objective"] / cpu["objective"] - 1)
    figures = f"fit {gpu['fit_seconds']:.3f} s, on the CPU {cpu['fit_seconds']:.3f} s; objectives differ by {error:.1e} (goal {OBJECTIVE_TOLERANCE})"
    agrees = report(name, figures, error <= OBJECTIVE_TOLERANCE)
    if gpu["rows"] < LARGE_ROWS:
        return agrees
    if not shutil.which("thundersvm-train"):
        return report(name, "thundersvm-train is not on the PATH", False)
    theirs = seconds("thundersvm-train", *flags(case), "-m", "16000", train, bench.scratch / "theirs")
    ours = seconds(bench.kernfit, "fit", train, "-m", case["spec"], "-o", bench.scratch / "model", "--quiet", "--device", "cuda")
    return report(name, f"ThunderSVM {theirs:.2f} s; {ours:.2f} s, {theirs / ours:.1f}x (goal {GOAL}x)", theirs >= GOAL * ours) and agrees


def process(bench: Bench, name: str) -> bool:
    watch = ["nvidia-smi", "--id=0", "--query-gpu=memory.used", "--format=csv,noheader,nounits", "--loop-ms=20"]
    with subprocess.Popen(watch, stdout=subprocess.PIPE, text=True) as watcher:
        try:
            r = fit(bench, bench.data / "kin40k.train.csv.gz", GP_SPEC)
        finally:
            watcher.terminate()
        peak_gb = max(map(int, watcher.communicate()[0].split())) * 2**20 / 1e9
    return report(name, f"fit {r['fit_seconds']:.2f} s in {peak_gb:.1f} GB of the GPU's memory (goals: 0.43 s, 16 GB)", r["fit_seconds"] < 0.43 and peak_gb < 16)


def measure(bench: Bench, name: str) -> bool:
    if name in CASES:
        return machine(bench, name)
    if name == "kin40k-all":
        return process(bench, name)
    fashion = name == "fashion-all"
    r = fit(bench, bench.input(f"{name}.train.libsvm"), CASES["fashion"]["spec"] if fashion else DENSE_SPEC)
    figures = f"{r['rows']} rows, {r['support_vectors']} support vectors; fit {r['fit_seconds']:.2f} s" + " (goal 1 s)" * fashion
    return report(name, figures, r["converged"] and (r["fit_seconds"] < 1 or not fashion))


if __name__ == "__main__":
    main(__doc__, [*SVM_CASES, "fashion-all", "kin40k-all", "dense-1000000"], measure)
