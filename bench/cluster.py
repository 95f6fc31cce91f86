"""Measures kernfit-cluster on generated shards, with a Temporal server and workers that cmd/kernfit-cluster/local starts.

search, gp   two single-threaded workers against one
ridge        rank 1,000 on twenty million rows, with each process's peak memory
cascade      one SVM on two million rows, likewise
tasks        5,000 tasks that do next to nothing: the cost of each, and the longest history

temporal must be on the PATH. At full size the inputs take 2 GB of disk, and the store 2 GB more.
"""

import argparse
import json
import os
import re
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from harness import HERE, Record, kernfit_json, report, run

SPEEDUP, PEAK_MB, MOST_EVENTS = 1.7, 1000, 10_240
WORKER_MEMORY = "700MB"
REGRESSION, CLASSIFICATION = ("--ignore", "class"), ("--ignore", "value")
# The rows at full size, their flags, and the spec.
FITS = {
    "search": (90_000, CLASSIFICATION, "svc(c={1,10,100}, kernel=rbf(gamma={0.1,0.2,0.5,1,2,5,10,20}))"),
    "gp": (4_000_000, REGRESSION, "gp(kernel=1*rbf(gamma=0.5), noise=0.01, inducing=1000)"),
    "ridge": (20_000_000, REGRESSION, "ridge(lambda=1, kernel=rbf(gamma=0.5), rank=1000)"),
    "cascade": (2_000_000, CLASSIFICATION, "svc(c=10, kernel=rbf(gamma=1))"),
}
SHARD_ROWS, TASKS = 250_000, 5000


def write_shard(path: Path, rows: int, seed: int) -> None:
    """Writes Friedman's first problem on eight columns: its noisy value, and whether the noiseless one is above its mean."""
    import numpy as np

    random = np.random.default_rng(seed)
    x = random.integers(10_000, size=(rows, 8))
    u = x / 10_000
    f = 10 * np.sin(np.pi * u[:, 0] * u[:, 1]) + 20 * (u[:, 2] - 0.5) ** 2 + 10 * u[:, 3] + 5 * u[:, 4]
    cells = np.column_stack([x, (1000 * (f + 10 + random.normal(size=rows))).astype(int)])
    # Digits by arithmetic, since formatting would take longer than the fits. Each cell reads d.dddd.
    text = np.full((rows, 9, 7), ord(","), dtype=np.uint8)
    text[:, :, [0, 2, 3, 4, 5]] = cells[:, :, None] // 10 ** np.arange(4, -1, -1) % 10 + ord("0")
    text[:, :, 1] = ord(".")
    ends = np.column_stack([np.where(f > 14.4, ord("p"), ord("q")), np.full(rows, ord("\n"))]).astype(np.uint8)
    path.write_bytes(b"a,b,c,d,e,f,g,h,value,class\n" + np.hstack([text.reshape(rows, -1), ends]).tobytes())


@dataclass
class Cluster:
    program: Path
    folder: Path
    address: str

    def run(self, *command: str | Path) -> Record:
        return kernfit_json(self.program, *command, "--cluster", self.address, "--store", self.folder / "store")

    def peaks_mb(self) -> dict[str, int]:
        peaks = {}
        for file in sorted(self.folder.glob("*.pid")):
            status = Path(f"/proc/{int(file.read_text())}/status").read_text()
            peaks[file.stem] = int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) // 1024
        return peaks

    def workflows(self) -> list[Record]:
        listed = run("temporal", "workflow", "list", "--address", self.address, "--disable-config-file", "--output", "json")
        return list(json.loads(listed.output))


@dataclass
class Setting:
    program: Path
    inputs: Path
    scale: float

    def shards(self, rows: int, files: int) -> str:
        """Returns the URL of a folder, which is written the first time it is needed."""
        folder = self.inputs / f"shards-{rows}-{files}"
        if not folder.exists():
            partial = Path(tempfile.mkdtemp(dir=self.inputs))
            with ProcessPoolExecutor() as pool:  # so that this process stays small
                list(pool.map(write_shard, [partial / f"{k:05}.csv" for k in range(files)], [rows // files] * files, range(files)))
            partial.rename(folder)
        return f"file://{folder}"

    def fit_command(self, name: str) -> list[str]:
        rows, flags, spec = FITS[name]
        rows = int(rows * self.scale)
        return ["fit", self.shards(rows, max(4, rows // SHARD_ROWS)), *flags, "-m", spec]

    @contextmanager
    def cluster(self, workers: int) -> Iterator[Cluster]:
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        with tempfile.TemporaryDirectory() as folder:
            (Path(folder) / "kernfit-cluster").symlink_to(self.program)
            flags = ["--threads", "1", "--memory", WORKER_MEMORY, "--data", str(self.inputs)]
            with subprocess.Popen([str(HERE.parent / "cmd/kernfit-cluster/local"), folder, str(workers), *flags], stdout=subprocess.PIPE,
                                  env={**os.environ, "PORT": str(port), "PATH": f"{folder}:{os.environ['PATH']}"}) as local:
                try:
                    if not local.stdout or not local.stdout.readline():
                        sys.exit("the cluster did not start")
                    yield Cluster(self.program, Path(folder), f"127.0.0.1:{port}")
                finally:
                    local.terminate()


def speedup(setting: Setting, name: str) -> bool:
    command, fits, models = setting.fit_command(name), [], set()
    for workers in (1, 2):
        with setting.cluster(workers) as cluster:
            fits.append(cluster.run(*command, "-o", cluster.folder / "model"))
            models.add((cluster.folder / "model").read_bytes())
    one, two = (fit["wall_s"] for fit in fits)
    figures = (f"one worker {one:.1f} s, two {two:.1f} s (reading {fits[1]['read_seconds']:.1f} s): {one / two:.2f}× (goal {SPEEDUP}×); "
               f"{'the same model' if len(models) == 1 else 'DIFFERENT MODELS'}")
    return report(name, figures, one / two >= SPEEDUP and len(models) == 1)


def memory(setting: Setting, name: str) -> bool:
    command = setting.fit_command(name)
    with setting.cluster(2) as cluster:
        fit = cluster.run(*command)
        peaks = {"client": fit["peak_mb"], **cluster.peaks_mb()}
    figures = (f"{fit['rows']} rows; read {fit['read_seconds']:.1f} s, fit {fit['fit_seconds']:.1f} s, whole command {fit['wall_s']:.1f} s; "
               f"{fit.get('support_vectors')} support vectors; peak MB: {', '.join(f'{who} {mb}' for who, mb in peaks.items())} (goal {PEAK_MB})")
    return report(name, figures, max(peaks.values()) <= PEAK_MB)


def tasks(setting: Setting, name: str) -> bool:
    count = max(2, int(TASKS * setting.scale))
    shards = setting.shards(4 * count, count)
    with setting.cluster(2) as cluster:
        model = cluster.folder / "model"
        run(setting.program, "fit", f"{shards.removeprefix('file://')}/00000.csv", *REGRESSION, "-m", "ridge(lambda=1)", "-o", model, "--quiet")
        seconds = cluster.run("predict", model, shards, "-o", cluster.folder / "out.csv")["wall_s"]
        workflows, peaks = cluster.workflows(), cluster.peaks_mb()
    events, size = (max(int(w.get(key, 0)) for w in workflows) for key in ("historyLength", "historySizeBytes"))
    figures = (f"{count} tasks in {seconds:.1f} s, {1000 * seconds / count:.1f} ms each on two workers; {len(workflows)} workflows, "
               f"no history above {events} events (Temporal warns at {MOST_EVENTS}) or {size // 1024} KB; server {peaks['server']} MB")
    return report(name, figures, 0 < events < MOST_EVENTS)


MEASURES = {"search": speedup, "gp": speedup, "ridge": memory, "cascade": memory, "tasks": tasks}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("program", type=Path, help="the kernfit-cluster binary")
    parser.add_argument("cases", nargs="*", metavar="CASE", default=list(MEASURES), help="default: all")
    parser.add_argument("--scale", type=float, default=1, help="a factor on the rows and the tasks")
    parser.add_argument("--inputs", type=Path, metavar="DIR", help="keep generated inputs here")
    args = parser.parse_intermixed_args()
    with tempfile.TemporaryDirectory() as scratch:
        setting = Setting(args.program.resolve(), (args.inputs or Path(scratch)).resolve(), args.scale)
        setting.inputs.mkdir(exist_ok=True)
        held = [MEASURES[name](setting, name) for name in args.cases]
    sys.exit(not all(held))


if __name__ == "__main__":
    main()
