"""Measures Gaussian processes on large data and on a forecast.

kin40k-all is all 36,000 rows under --memory 8GB. friedman-ROWS is generated, and is timed against a tenth
of as many rows. co2 learns from the rows before 1996 and forecasts the rest.
"""

from pathlib import Path

from harness import Bench, Record, kernfit_json, main, report

ARD_SPEC = "gp(kernel=ard)"
CO2_SPEC = "gp(kernel=rbf + rbf*periodic(period=365.25) + rbf)"


def fit_and_score(bench: Bench, train: Path, test: Path, spec: str, memory: str = "2GB") -> Record:
    model = bench.scratch / "model"
    fit = kernfit_json(bench.kernfit, "fit", train, "-m", spec, "-o", model, "--memory", memory, "--quiet")
    scored = kernfit_json(bench.kernfit, "eval", model, test, "--memory", memory, "--quiet")
    return scored | fit | {"peak_mb": max(fit["peak_mb"], scored["peak_mb"]), "file_mb": model.stat().st_size / 1e6}


def describe(r: Record) -> str:
    return (f"{r['rows']} rows, {r.get('inducing', 'all')} inducing; fit {r['fit_seconds']:.1f} s, "
            f"load {r['load_seconds']:.2f} s, predict {r['predict_seconds']:.2f} s; "
            f"log marginal likelihood {r['log_marginal_likelihood']:.1f}, RMSE {r['rmse']:.4f}, "
            f"coverage {r['coverage95']:.3f}; peak {r['peak_mb']} MB, file {r['file_mb']:.1f} MB")


def kin40k(bench: Bench, name: str) -> bool:
    r = fit_and_score(bench, bench.data / "kin40k.train.csv.gz", bench.data / "kin40k.test.csv.gz", ARD_SPEC, "8GB")
    holds = r["rmse"] <= 0.10 and 0.92 <= r["coverage95"] <= 0.98
    return report(name, f"{describe(r)} (goals: RMSE 0.10, coverage 0.92 to 0.98)", holds)


def friedman(bench: Bench, name: str) -> bool:
    tenth = f"friedman-{int(name.partition('-')[2]) // 10}"
    small, large = (fit_and_score(bench, bench.input(f"{case}.train.csv"), bench.input(f"{case}.test.csv"), ARD_SPEC)
                    for case in (tenth, name))
    ratio = large["fit_seconds"] / small["fit_seconds"]
    report(tenth, describe(small), True)
    return report(name, f"{describe(large)}; {ratio:.1f} times as long (goals: 12 times, 2 GB)",
                  ratio <= 12 and large["peak_mb"] * 2**20 < 2e9)


def co2(bench: Bench, name: str) -> bool:
    header, *rows = (bench.data / "co2.csv").read_text().splitlines(keepends=True)
    train, test = bench.scratch / "before.csv", bench.scratch / "after.csv"
    train.write_text(header + "".join(row for row in rows if row < "1996"))
    test.write_text(header + "".join(row for row in rows if row >= "1996"))
    r = fit_and_score(bench, train, test, CO2_SPEC)
    holds = r["log_marginal_likelihood"] >= -853 and r["rmse"] < 4
    report(name, f"{describe(r)} (goals: likelihood -853, RMSE 4)", holds)
    r = fit_and_score(bench, train, test, "gp")
    return report(f"{name}-default", f"{describe(r)} (goals: RMSE 2, coverage 0.9)", r["rmse"] < 2 and r["coverage95"] >= 0.9) and holds


def measure(bench: Bench, name: str) -> bool:
    return {"kin40k": kin40k, "friedman": friedman, "co2": co2}[name.partition("-")[0]](bench, name)


if __name__ == "__main__":
    main(__doc__, ["kin40k-all", "friedman-1000000", "co2"], measure)
