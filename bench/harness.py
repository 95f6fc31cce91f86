"""What the benchmarks share: the cases, their command line, and running a timed process.

Only the standard library is imported here, because Linux counts the memory of a parent in the peak of its child.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Record = dict[str, Any]

HERE = Path(__file__).resolve().parent
CASES: dict[str, Record] = json.loads(Path(os.environ.get("PEERS_CASES", HERE / "cases.json")).read_text())
# scikit-learn's name for each machine, in the order of LIBSVM's -s.
SVMS = {"c-svc": "SVC", "nu-svc": "NuSVC", "one-class": "OneClassSVM", "epsilon-svr": "SVR", "nu-svr": "NuSVR"}
SVM_CASES = [name for name, case in CASES.items() if case["model"] in SVMS and "grid" not in case]
# A command is repeated, for a median, until it has run this often or for this long.
MOST_RUNS, ENOUGH_SECONDS = 15, 3


@dataclass
class Run:
    seconds: float
    peak_mb: int
    output: str


def run(*command: str | Path) -> Run:
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), " ".join(map(str, command)))
    return Run(time.perf_counter() - start, usage.ru_maxrss // 1024, output)


def median_seconds(once: Callable[[], float]) -> float:
    """Returns the median of the times that repeated calls of `once` return."""
    start, seconds = time.perf_counter(), [once()]
    while len(seconds) < MOST_RUNS and time.perf_counter() - start < ENOUGH_SECONDS:
        seconds.append(once())
    return statistics.median(seconds)


def script(name: str, *args: str | Path) -> str:
    """Runs another script of this folder in a process of its own, and returns its output."""
    return run(sys.executable, HERE / name, *args).output


def kernfit_json(*command: str | Path, device: str = "cpu") -> Record:
    """Returns the JSON that a kernfit command prints, with its peak memory and its whole time added."""
    result = run(*command, "--json", "--device", device)
    return {**json.loads(result.output), "peak_mb": result.peak_mb, "wall_s": result.seconds}


@dataclass
class Bench:
    kernfit: Path
    data: Path
    inputs: Path
    scratch: Path

    def input(self, file: str) -> Path:
        """Returns the path of an input, which inputs.py writes the first time it is needed."""
        if not (self.inputs / file).exists():
            script("inputs.py", self.data, self.inputs, file.split(".")[0])
        return self.inputs / file


def report(name: str, figures: str, holds: bool) -> bool:
    print(f"{name:18}", figures, *([] if holds else ["SHORT"]), sep="  ", flush=True)
    return holds


def main(description: str, cases: Sequence[str], measure: Callable[[Bench, str], bool]) -> None:
    """Measures the cases that the command line names, or all. The exit status is 1 if any misses its goal."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("kernfit", type=Path, help="the kernfit binary")
    parser.add_argument("data", type=Path, help="the folder of data sets")
    parser.add_argument("cases", nargs="*", metavar="CASE", default=cases, help=f"default: {' '.join(cases)}")
    parser.add_argument("--inputs", type=Path, metavar="DIR", help="keep exported and generated inputs here")
    args = parser.parse_intermixed_args()
    held = []
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(args.kernfit.resolve(), args.data, args.inputs or Path(scratch), Path(scratch))
        for name in args.cases:
            try:
                held.append(measure(bench, name))
            except subprocess.CalledProcessError as error:
                held.append(report(name, str(error), False))
    sys.exit(not all(held))
