"""Times kernfit stream on one thread, reading and writing included, and scores one pass over shuttle.

A spec as a case runs ten million generated rows of 10 columns. Their target is noise, so nearly every row adds a term.
"""

import random
import subprocess
import time

from harness import CASES, Bench, kernfit_json, main, report, run

ROWS, DISTINCT_ROWS, GOAL_ROWS_PER_SECOND = 10_000_000, 100_000, 200_000
MEMORY_SLACK_MB, GOAL_POINTS = 16, 1


def pipe(bench: Bench, spec: str, rows: int) -> tuple[float, int]:
    """Returns the rows per second, and the peak memory in MB."""
    draw = random.Random(1)
    text = "".join("".join(f"{draw.gauss(0, 1):.4f}," for _ in range(10)) + f"{draw.randrange(2)}\n"
                   for _ in range(DISTINCT_ROWS)).encode()
    command = [str(bench.kernfit), "stream", "-m", spec, "--target", "11", "--threads", "1", "--quiet"]
    start = time.perf_counter()
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as process:
        assert process.stdin
        for _ in range(rows // DISTINCT_ROWS):
            process.stdin.write(text)
        with open(f"/proc/{process.pid}/status") as status:
            peak_kb = next(int(line.split()[1]) for line in status if line.startswith("VmHWM"))
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, " ".join(command))
    return rows / (time.perf_counter() - start), peak_kb // 1024


def shuttle(bench: Bench) -> bool:
    train, test = (bench.data / f"shuttle.{split}.csv.gz" for split in ("train", "test"))
    batch = kernfit_json(bench.kernfit, "fit", train, "-m", f"standardize | {CASES['shuttle']['spec']}", "--test", test)
    run(bench.kernfit, "stream", train, "-m", "norma", "--state", bench.scratch / "state")
    ours, theirs = kernfit_json(bench.kernfit, "eval", bench.scratch / "state", test)["accuracy"], batch["test"]["accuracy"]
    figures = f"one pass {ours:.2%}; batch SVM {theirs:.2%} (goal within {GOAL_POINTS} point)"
    return report("shuttle", figures, 100 * (theirs - ours) <= GOAL_POINTS)


def measure(bench: Bench, name: str) -> bool:
    if name == "shuttle":
        return shuttle(bench)
    (_, early_mb), (speed, peak_mb) = pipe(bench, name, ROWS // 10), pipe(bench, name, ROWS)
    figures = f"{speed:,.0f} rows/s (goal {GOAL_ROWS_PER_SECOND:,}); peak {peak_mb} MB, and {early_mb} MB on a tenth of the rows"
    return report(name, figures, speed >= GOAL_ROWS_PER_SECOND and peak_mb <= early_mb + MEMORY_SLACK_MB)


if __name__ == "__main__":
    main(__doc__, ["alarm", "norma", "norma(loss=squared)", "norma(loss=novelty)", "shuttle"], measure)
