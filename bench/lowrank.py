"""Shows that the low-rank solver's time is linear in the rows, against a tenth as many."""

from harness import Bench, kernfit_json, main, report

SPEC = "svc(solver=lowrank(rank=100))"
# Ten times the rows, with room for the few more steps that a larger problem takes.
GOAL = 15


def measure(bench: Bench, name: str) -> bool:
    rows = int(name.removeprefix("dense-"))
    small, large = (kernfit_json(bench.kernfit, "fit", bench.input(f"dense-{n}.train.libsvm"), "-m", SPEC, "--memory", "4GB")
                    for n in (rows // 10, rows))
    ratio = large["fit_seconds"] / small["fit_seconds"]
    figures = "; ".join(f"{fit['rows']} rows {fit['fit_seconds']:.1f} s in {fit['steps']} steps" for fit in (small, large))
    return report(name, f"{figures}; {ratio:.1f} times as long (goal at most {GOAL})", ratio <= GOAL)


if __name__ == "__main__":
    main(__doc__, ["dense-1000000"], measure)
