"""Times the spam model on one row against scikit-learn, and through kernfit serve on loopback. It needs Go, to build load/.

row: a predictor.  single: one row a request, against an empty handler.  batch: CSV, against kernfit predict.
soak: a minute of good and bad requests, while the model file is replaced and damaged.
"""

import csv
import gzip
import json
import re
import subprocess
import time
import timeit
import urllib.request
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from harness import CASES, HERE, Bench, Record, main, median_seconds, report, run

SPAM = CASES["spam"]
CLIENTS, RATE_SECONDS, SOAK_SECONDS, BATCH_COPIES = 8, 1, 60, 50


def prepare(bench: Bench) -> None:
    """Writes the load generator, the model and the bodies of requests, unless they are there."""
    files = bench.inputs
    if (files / "spam.kf").exists():
        return
    run("go", "build", "-C", HERE / "load", "-o", files.resolve() / "load")
    header, *lines = gzip.decompress((bench.data / "spam.test.csv.gz").read_bytes()).decode().splitlines(keepends=True)
    row = {name: json.loads(cell) for name, cell in list(zip(*csv.reader([header, lines[0]])))[:-1]}
    tensor = {"name": "input", "shape": [1, len(row)], "datatype": "FP64", "data": list(row.values())}
    for name, text in {"row.json": json.dumps(row), "tensor.json": json.dumps({"inputs": [tensor]}), "row.csv": header + lines[0],
                       "rows.csv": header + "".join(lines), "batch.csv": header + "".join(lines) * BATCH_COPIES,
                       "bad.csv": header + lines[0] + "x" + lines[1]}.items():
        (files / name).write_text(text)
    run(bench.kernfit, "fit", bench.data / "spam.train.csv.gz", "-m", f"standardize | {SPAM['spec']}", "-o", files / "spam.kf", "-q")


@contextmanager
def server(*command: str | Path) -> Iterator[str]:
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.stdout
        try:
            yield json.loads(process.stdout.readline())["url"]
        finally:
            process.terminate()


def post(bench: Bench, url: str, body: str, clients: int = CLIENTS, seconds: int = RATE_SECONDS) -> Record:
    """Returns the answers a second, by status."""
    return dict(json.loads(run(bench.inputs / "load", "post", url, str(seconds), str(clients), bench.inputs / body).output))


def one_row(bench: Bench) -> bool:
    from sklearn.svm import SVC  # slow to import, and only needed here

    from measure import read
    x, y, test, _ = read(bench.data, "spam")
    peer = SVC(C=SPAM["C"], gamma=SPAM["gamma"]).fit((x - x.mean(0)) / x.std(0), y)
    row = (test[:1] - x.mean(0)) / x.std(0)  # kernfit's time includes this scaling
    theirs = median_seconds(lambda: timeit.timeit(lambda: peer.predict(row), number=200) / 200)
    ours = json.loads(run(bench.inputs / "load", "row", bench.inputs / "spam.kf", bench.inputs / "rows.csv").output)
    figures = (f"scikit-learn {theirs * 1e6:.1f} µs; kernfit {ours['seconds'] * 1e6:.2f} µs, "
               f"{theirs / ours['seconds']:.1f}x (goal 20x), {ours['allocations']} allocations")
    return report("row", figures, theirs >= 20 * ours["seconds"] and ours["allocations"] == 0)


def single_rows(bench: Bench, url: str) -> bool:
    held = []
    with server(bench.inputs / "load", "empty") as empty:
        for body, path in {"row.json": "/predict", "row.csv": "/predict", "tensor.json": "/v2/models/spam/infer"}.items():
            theirs, ours = post(bench, empty, body)["200"], post(bench, url + path, body)["200"]
            held.append(report(body, f"empty handler {theirs:.0f}/s; serve {ours:.0f}/s, {ours / theirs:.0%} (goal 50%)", ours >= theirs / 2))
    return all(held)


def batches(bench: Bench, url: str) -> bool:
    command = (bench.kernfit, "predict", bench.inputs / "spam.kf", bench.inputs / "batch.csv")
    theirs, ours = median_seconds(lambda: run(*command).seconds), 1 / post(bench, url + "/predict", "batch.csv", clients=1)["200"]
    return report("batch", f"predict {theirs * 1000:.0f} ms; serve {ours * 1000:.0f} ms, {theirs / ours:.0%} (goal 70%)", theirs >= 0.7 * ours)


def metric(url: str, name: str) -> float:
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url + "/metrics") as page:
        return sum(map(float, re.findall(rf"^{name} (.*)$", page.read().decode(), re.MULTILINE)))


def soak(bench: Bench, url: str, model: Path) -> bool:
    wanted, whole, memory = {"row.json": "200", "rows.csv": "200", "bad.csv": "400"}, model.read_bytes(), list[float]()
    with ThreadPoolExecutor() as pool:
        loads = [pool.submit(post, bench, url + "/predict", body, 2, SOAK_SECONDS) for body in wanted]
        while not all(load.done() for load in loads):
            model.write_bytes(whole if len(memory) % 3 else whole[:1000])
            time.sleep(0.5)
            memory.append(metric(url, "process_resident_memory_bytes") / 2**20)
    lost = sum(rate for load, status in zip(loads, wanted.values()) for got, rate in load.result().items() if got != status) * SOAK_SECONDS
    quarter = len(memory) // 4
    early, late = max(memory[quarter:2 * quarter]), max(memory[3 * quarter:])
    figures = (f"{metric(url, 'kernfit_requests_total.*predict.*'):.0f} requests, {lost:.0f} lost; {metric(url, 'kernfit_reloads_total.*'):.0f} reloads; "
               f"peak of the second quarter {early:.0f} MB, of the last {late:.0f} MB")
    return report("soak", figures, lost == 0 and late <= 1.1 * early)


def measure(bench: Bench, name: str) -> bool:
    prepare(bench)
    if name == "row":
        return one_row(bench)
    model = bench.scratch / "served.kf"
    model.write_bytes((bench.inputs / "spam.kf").read_bytes())
    with server(bench.kernfit, "serve", model, "--name", "spam", "--listen", "127.0.0.1:0", "--json") as url:
        return soak(bench, url, model) if name == "soak" else {"single": single_rows, "batch": batches}[name](bench, url)


if __name__ == "__main__":
    main(__doc__, ["row", "single", "batch", "soak"], measure)
