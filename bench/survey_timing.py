"""Times the peers for survey.py, and prints a line of JSON for each: survey_timing.py INPUTS CAP CASE/SIZE...

A peer's fit or prediction is ended after CAP seconds of processor time. Its record then has what it had taken so far, and no quality.
"""

import json
import multiprocessing
import resource
import signal
import sys
import time
import warnings
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np

from harness import Record
from measure import Array
from survey_cases import CASES
from survey_inputs import Input

# As in load/trial.go, a stage is repeated until it has run this often or used this much processor time.
MOST_RUNS, ENOUGH_SECONDS = 5, 0.1


def processor_seconds() -> float:
    """While a timer is set, Linux advances time.process_time only in ticks."""
    usage = resource.getrusage(resource.RUSAGE_SELF)
    return usage.ru_utime + usage.ru_stime


def score(target: str, predicted: Array, truth: Array) -> Record:
    if target == "novelty":
        return {"novel_fraction": np.mean(predicted < 0)}
    if target == "density":
        return {"mean_log_density": np.mean(predicted)}
    return {"rmse": np.sqrt(np.mean((predicted - truth) ** 2))} if target == "number" else {"accuracy": np.mean(predicted == truth)}


def trial(model: Any, rows: Input, folder: Path, cap: float, parent: Connection) -> None:
    """Tells the parent the name of each stage as it starts, its least times as it ends, and at last the quality."""
    def stage(name: str, call: Callable[[], Any]) -> Any:
        parent.send(name)
        walls, cpus = list[float](), list[float]()
        while len(cpus) < MOST_RUNS and sum(cpus) < ENOUGH_SECONDS:
            signal.setitimer(signal.ITIMER_PROF, cap)
            began, before = time.perf_counter(), processor_seconds()
            result = call()
            walls.append(time.perf_counter() - began)
            cpus.append(processor_seconds() - before)
        parent.send((min(walls), min(cpus)))
        return result

    x, y = rows.read(folder, "train")
    test, truth = stage("read_test", lambda: rows.read(folder, "test"))
    stage("fit", lambda: model.fit(x, y))
    predicted = stage("predict", lambda: model.predict(test))
    stage("row", lambda: model.predict(test[:1]))
    parent.send(score(rows.target, predicted, truth))


def measure(model: Any, rows: Input, folder: Path, cap: float) -> Record:
    """Runs a trial in a process of its own, so that it can be ended in the midst of compiled code."""
    record: Record = {"wall": {}, "cpu": {}}
    receiver, sender = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(target=trial, args=(model, rows, folder, cap, sender))
    child.start()
    sender.close()
    stage, began = "", 0.0
    try:
        while isinstance(message := receiver.recv(), str):
            stage, began = message, time.perf_counter()
            record["wall"][stage], record["cpu"][stage] = receiver.recv()
        record["quality"] = message
    except EOFError:
        record["wall"][stage], record["cpu"][stage] = time.perf_counter() - began, cap
    child.join()
    if child.exitcode not in (0, -signal.SIGPROF):
        raise SystemExit(f"a peer failed on {rows}")
    return record


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for line in sys.argv[3:]:
        name, size = line.split("/")
        peers = {peer: measure(model, CASES[name].input(size), Path(sys.argv[1]), float(sys.argv[2])) for peer, model in CASES[name].peers.items()}
        print(json.dumps({"line": line, "peers": peers}), flush=True)
