"""Times reading LIBSVM text against scikit-learn's loader, and CSV (table-ROWS) against pandas.

kernfit's time is the read_seconds of a fit that has almost nothing to solve.
"""

import timeit

import pandas as pd
from sklearn.datasets import load_svmlight_file

from harness import Bench, kernfit_json, main, median_seconds, report

LIBSVM_GOAL, CSV_GOAL = 4, 1
# Every target lies inside so wide a tube, so the solver stops where it starts.
QUICK_SPEC = "raw | svr(c=1, epsilon=1e6, kernel=linear)"


def measure(bench: Bench, name: str) -> bool:
    if name.startswith("table-"):
        file, peer, load, goal = bench.input(f"{name}.csv"), "pandas", pd.read_csv, CSV_GOAL
    else:
        file, peer, load, goal = bench.input(f"{name}.train.libsvm"), "scikit-learn", load_svmlight_file, LIBSVM_GOAL
    theirs = median_seconds(lambda: timeit.timeit(lambda: load(str(file)), number=1))
    ours = median_seconds(lambda: kernfit_json(
        bench.kernfit, "fit", file, "-m", QUICK_SPEC, "-o", bench.scratch / "model")["read_seconds"])
    megabytes = file.stat().st_size / 1e6
    figures = (f"{megabytes:.0f} MB; {peer} {theirs:.3f} s; "
               f"kernfit {ours:.3f} s, {megabytes / ours:.0f} MB/s, {theirs / ours:.1f}x (goal {goal}x)")
    return report(name, figures, theirs >= goal * ours)


if __name__ == "__main__":
    main(__doc__, ["adult", "sms", "shuttle", "usps", "fashion", "sparse-1000000", "table-1000000"], measure)
