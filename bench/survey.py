"""Runs every model, step, solver and kernel of the spec on generated inputs of three sizes, and lists the worst gaps in speed.

A line gives kernfit's time on each route and, in brackets, the time that it is held against as a multiple of that:

fit, predict  the library, against the fastest peer. With no peer, against ten times the method's operations at the speed
              of NumPy's matrix product, and a millisecond. After a peer that was cut off, the multiple has a >.
              A smoother may put off all its work until it predicts, so there the two are added.
command       kernfit fit and kernfit predict as processes, against twice the sum of the library's times and of two starts.
              At the largest size it is predict alone.
batch, row    the test rows and one row over HTTP, against the peer's reading and predicting, and an empty request.
growth        the library's time from the usual size to ten times that, against twice what the method needs.

A line is SHORT where its quality is WORSE than the best peer's, or a route is behind by 0.3 ms or more.
"""

import argparse
import fnmatch
import http.client
import json
import os
import re
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from harness import HERE, Record, report, run
from measure import PEER_ENV
from serving import server
from survey_cases import CASES, SIZES, SMOOTHERS, Case
from survey_inputs import SHAPES, TARGETS, Input

BOUND_FACTOR, FIXED_SECONDS, COMMAND_FACTOR, GROWTH_FACTOR = 10, 1e-3, 2, 2
CAP_SECONDS, NOISE_SECONDS, WORST_LISTED = 2.5, 3e-4, 25
MATRIX_PRODUCT = "import numpy, timeit; a = numpy.ones((1000, 1000)); print(2e9 / min(timeit.repeat(lambda: a @ a, number=1, timer={})))"


@dataclass
class Figure:
    route: str
    seconds: float
    allowed: float
    against: str
    at_least: bool = False

    @property
    def lead(self) -> float:
        return self.allowed / self.seconds

    @property
    def counts(self) -> bool:
        """A peer that was cut off before kernfit ended decides nothing, and neither does a difference within the noise."""
        return self.lead >= 1 or not (self.at_least or self.seconds - self.allowed < NOISE_SECONDS)

    def __str__(self) -> str:
        return f"{self.route} {self.seconds * 1000:.2f} ms ({'>' * self.at_least}{self.lead:.1f}x {self.against})"


def least(call: Callable[[], object]) -> float:
    """Returns the least time of up to five calls, within about a tenth of a second."""
    seconds = [timeit.timeit(call, number=1)]
    while len(seconds) < 5 and sum(seconds) < 0.1:
        seconds.append(timeit.timeit(call, number=1))
    return min(seconds)


def uncovered(kernfit: Path) -> list[str]:
    """Returns the names of the spec, and the kinds of input, that no case has."""
    listed = json.loads(run(kernfit, "spec", "--json").output)
    names = [entry["name"] for kind, entries in listed.items() if kind != "notices" for entry in entries]
    used = {word for case in CASES.values() for word in [*re.findall(r"\b\w+\b(?!=)", case.spec), case.shape, case.target]}
    return [name for name in [*names, *SHAPES, *TARGETS] if name not in used]


def quality(ours: Record, peers: dict[str, Record], rows: Input) -> tuple[str, bool]:
    """Compares with the best peer. A few test rows may fall differently, since solvers stop and draw differently."""
    metric = {"number": "rmse", "novelty": "novel_fraction", "density": "mean_log_density"}.get(rows.target, "accuracy")
    value, scores = ours[metric], [peer["quality"][metric] for peer in peers.values() if "quality" in peer]
    if not scores:
        return f"{metric} {value:.4g}", True
    theirs, slack = (min if metric == "rmse" else max)(scores), 0.01 + 4 / rows.test_rows
    loss = {"rmse": value / theirs - 1, "novel_fraction": abs(value - theirs)}.get(metric, theirs - value)
    return f"{metric} {value:.4g} against {theirs:.4g}{'' if loss <= slack else ' WORSE'}", loss <= slack


class Survey:
    def __init__(self, kernfit: Path, inputs: Path, scratch: Path, cpu: bool) -> None:
        self.kernfit, self.inputs, self.model, self.driver = kernfit, inputs, scratch / "model.kf", scratch / "load"
        self.clock, self.threads = ("cpu", 1) if cpu else ("wall", len(os.sched_getaffinity(0)))
        self.peer_env = PEER_ENV | ({"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"} if cpu else {})
        run("go", "build", "-C", HERE / "load", "-o", self.driver)
        os.environ["GOMAXPROCS"] = str(self.threads)
        self.start = least(lambda: run(kernfit, "version"))
        timer = "__import__('time').process_time" if cpu else "timeit.default_timer"
        self.flops = float(subprocess.check_output([sys.executable, "-c", MATRIX_PRODUCT.format(timer)], env=self.peer_env))

    def peers(self, lines: list[str], store: Path) -> dict[str, dict[str, Record]]:
        """Returns the peers' records for each line, after adding those to the store that it lacks."""
        def stored() -> dict[str, dict[str, Record]]:
            return {record["line"]: record["peers"] for record in map(json.loads, store.read_text().splitlines())}

        with store.open("a") as file:
            if missing := [line for line in lines if line not in stored()]:
                command: list[str | Path] = [sys.executable, HERE / "survey_timing.py", self.inputs, str(CAP_SECONDS * self.threads), *missing]
                subprocess.run(command, stdout=file, env=self.peer_env, check=True)
        return stored()

    def against(self, route: str, seconds: float, stages: list[str], case: Case, rows: Input, peers: dict[str, Record],
                extra: float = 0) -> list[Figure]:
        """Sets a time beside the fastest peer's for the stages, if one got that far, or beside the bound."""
        if case.operations:
            fit, row = case.operations(rows.rows)
            operations = {"fit": fit, "predict": row * rows.test_rows, "row": row}[stages[-1]]
            return [Figure(route, seconds, BOUND_FACTOR * operations / self.flops + FIXED_SECONDS + extra, "bound")]
        figures = [Figure(route, seconds, sum(peer[self.clock][stage] for stage in stages) + extra, name,
                          "quality" not in peer and stages[-1] == list(peer[self.clock])[-1])
                   for name, peer in peers.items() if stages[-1] in peer[self.clock]]
        return sorted(figures, key=lambda figure: figure.allowed)[:1]

    def command(self, case: Case, rows: Input, ours: Record, with_fit: bool) -> Figure:
        seconds = least(lambda: run(self.kernfit, "predict", self.model, rows.path(self.inputs, "test"), "-q"))
        work = self.start + ours["read_test"] + ours["predict"]
        if with_fit:
            seconds += least(lambda: run(self.kernfit, "fit", rows.path(self.inputs, "train"), "-m", case.spec, "-o", self.model, "-q"))
            work += self.start + ours["read"] + ours["fit"]
        return Figure("command", seconds, COMMAND_FACTOR * work, "library")

    def served(self, case: Case, rows: Input, ours: Record, peers: dict[str, Record]) -> list[Figure]:
        batch = rows.path(self.inputs, "test").read_bytes()
        row = b"".join(batch.splitlines(keepends=True)[:1 if rows.shape == "sparse" else 2])
        with (server(self.kernfit, "serve", self.model, "--listen", "127.0.0.1:0", "--json") as url,
              closing(http.client.HTTPConnection(urlsplit(url).netloc)) as connection):
            def ask(method: str, path: str, body: bytes | None = None) -> None:
                connection.request(method, path, body)
                response = connection.getresponse()
                answer = response.read()
                if response.status != 200:
                    raise subprocess.CalledProcessError(response.status, f"{method} {path}: {answer.decode()}")

            batch_seconds, row_seconds = least(lambda: ask("POST", "/predict", batch)), least(lambda: ask("POST", "/predict", row))
            empty = least(lambda: ask("GET", "/v2/health/live"))
        reading = COMMAND_FACTOR * ours["read_test"] if case.operations else 0
        return [*self.against("batch", batch_seconds, ["read_test", "predict"], case, rows, peers, empty + reading),
                *self.against("row", row_seconds, ["row"], case, rows, peers, empty)]

    def line(self, case: Case, size: str, peers: dict[str, Record]) -> tuple[list[Figure], Record]:
        rows = case.input(size)
        trial = json.loads(run(self.driver, "trial", case.spec, rows.path(self.inputs, "train"), rows.path(self.inputs, "test"), self.model).output)
        ours = trial[self.clock]
        parts = [["fit", "predict"]] if case in SMOOTHERS.values() else [["fit"], ["predict"]]
        figures = [figure for stages in parts
                   for figure in self.against("+".join(stages), sum(ours[stage] for stage in stages), stages, case, rows, peers)]
        if self.clock == "wall":
            figures += [*self.served(case, rows, ours, peers), self.command(case, rows, ours, size != "tenfold")]
        return figures, trial

    def case(self, name: str, sizes: list[str], peers: dict[str, dict[str, Record]], gaps: list[tuple[float, str]]) -> bool:
        case, held, total = CASES[name], [], {}
        for size in sizes:
            line = f"{name}/{size}"
            figures, trial = self.line(case, size, peers[line])
            total[size] = trial[self.clock]["fit"] + trial[self.clock]["predict"]
            scores, equal = quality(trial["quality"], peers[line], case.input(size))
            gaps += [(figure.lead, f"{line:28}{figure}") for figure in figures if figure.counts]
            holds = equal and all(figure.lead >= 1 for figure in figures if figure.counts)
            held.append(report(f"{line:28}", "  ".join([*map(str, figures), scores]), holds))
        if "usual" in total and "tenfold" in total:
            growth, needed = total["tenfold"] / total["usual"], 10**case.power
            words = f"grows {growth:.1f} times; the method needs {needed}"
            gaps.append((GROWTH_FACTOR * needed / growth, f"{name:28}{words}"))
            held.append(report(f"{name:28}", words, growth <= GROWTH_FACTOR * needed))
        return all(held)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("kernfit", type=Path, help="the kernfit binary")
    parser.add_argument("cases", nargs="*", metavar="CASE", default=["*"], help=f"names or patterns, of: {' '.join(CASES)}")
    parser.add_argument("--size", action="append", choices=SIZES, help="run only this size; may be repeated")
    parser.add_argument("--inputs", type=Path, metavar="DIR", help="keep the generated inputs here")
    parser.add_argument("--reuse", type=Path, metavar="FILE", help="keep the peers' times here, and run only those that it lacks")
    parser.add_argument("--cpu", action="store_true", help="on a busy machine: the library alone, by processor time on one thread")
    args = parser.parse_intermixed_args()
    if missing := uncovered(args.kernfit.resolve()):
        sys.exit(f"no case covers {', '.join(missing)}; add one to survey_cases.py")
    names = [name for name in CASES if any(fnmatch.fnmatch(name, pattern) for pattern in args.cases)]
    if not names:
        parser.error("no case matches")
    sizes, held, gaps = args.size or list(SIZES), [], list[tuple[float, str]]()
    with tempfile.TemporaryDirectory() as scratch:
        survey = Survey(args.kernfit.resolve(), args.inputs or Path(scratch), Path(scratch), args.cpu)
        survey.inputs.mkdir(parents=True, exist_ok=True)
        for rows in {CASES[name].input(size) for name in names for size in sizes}:
            rows.write(survey.inputs)
        peers = survey.peers([f"{name}/{size}" for name in names for size in sizes], args.reuse or Path(scratch, "peers.jsonl"))
        for name in names:
            try:
                held.append(survey.case(name, sizes, peers, gaps))
            except subprocess.CalledProcessError as error:
                held.append(report(name, str(error), False))
    print("\nThe worst gaps, as the time allowed over the time taken:")
    for lead, words in sorted(gaps)[:WORST_LISTED]:
        print(f"{lead:6.2f}  {words}")
    sys.exit(not all(held))


if __name__ == "__main__":
    main()
