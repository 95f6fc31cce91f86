"""Measures the time and peak memory of large fits under --memory 1GB.

fashion-all is all 60,000 rows of Fashion-MNIST, and dense-ROWS is generated.
"""

from harness import CASES, Bench, kernfit_json, main, report

BUDGET_MB = 1024
DENSE_SPEC = "svc(c=1, kernel=rbf(gamma=0.05))"


def measure(bench: Bench, name: str) -> bool:
    train, test = bench.input(f"{name}.train.libsvm"), bench.input(f"{name}.test.libsvm")
    spec = DENSE_SPEC if name.startswith("dense-") else CASES[name.removesuffix("-all")]["spec"]
    model = bench.scratch / "model"
    fit = kernfit_json(bench.kernfit, "fit", train, "-m", spec, "-o", model, "--memory", "1GB")
    scored = kernfit_json(bench.kernfit, "eval", model, test, "--memory", "1GB")
    peak = max(fit["peak_mb"], scored["peak_mb"])
    figures = (f"{fit['rows']} rows; read {fit['read_seconds']:.2f} s, fit {fit['fit_seconds']:.2f} s, "
               f"whole command {fit['wall_s']:.2f} s; {fit['support_vectors']} support vectors; "
               f"predict {scored['predict_seconds']:.2f} s, accuracy {scored['accuracy']:.4f}; "
               f"peak {peak} MB (goal {BUDGET_MB} MB)")
    return report(name, figures, peak <= BUDGET_MB)


if __name__ == "__main__":
    main(__doc__, ["fashion-all", "dense-500000"], measure)
