"""Checks import and export against the real scikit-learn, onnxruntime, svm-scale and svm-predict.

    python bench/exchange.py ./kernfit

It needs those, with onnx and pandas, and makes its own data. It exits with status 1 if a result differs.
"""

import contextlib
import json
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import onnx
import onnxruntime
import pandas as pd
from scipy import sparse
from sklearn import preprocessing, svm
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

# A result is a name, and for each output the largest difference as a share of what is allowed.
Result = tuple[str, dict[str, float]]

KERNFIT = str(Path(sys.argv[1]).resolve())
# Specs by target. Those of BOTH go to LIBSVM as well as to ONNX.
BOTH = {
    "two": ["svc", "calibrate(svc)", "standardize | nusvc(kernel=poly)", "range | svc(kernel=tanh(gamma=0.1))", "logistic", "svc(kernel=ard)"],
    "many": ["svc", "standardize | svc(kernel=linear)", "reduce(svc, share=0.3)", "svc(c={1,10}, kernel=rbf(on=[a,time]))"],
    "number": ["svr", "nusvr", "quantile(tau=0.8)", "ridge", "standardize | ridge(kernel=linear)", "standardize | huber(kernel=2*rbf)"],
    "": ["oneclass(nu=0.2)", "svdd(nu=0.2)", "calibrate(oneclass, false_alarm=0.1)"],
}
ONNX_ONLY = {
    "two": ["recipe", "calibrate(svc, recall=0.95)", "tame | svc(kernel=laplace)", "standardize | polynomial(degree=3) | logistic(kernel=linear)"],
    "many": ["calibrate(svc)", "calibrate(ovr(svc), cost=[2=5])", "calibrate(logistic)", "whiten | logistic", "ica | centroid"],
    "number": ["calibrate(ridge)", "standardize | svr(kernel=matern + rq * linear + const)", "ridge(kernel=rbf(length=1e4))"],
    "": ["whiten | oneclass(nu=0.2)"],
}


def run(*command: str) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{' '.join(command)}\n{done.stderr}")
    return done.stdout


def table(rows: int, seed: int) -> tuple[Any, dict[str, Any]]:
    """Returns columns of very different units, one of them a timestamp that float32 cannot hold, and the targets."""
    z = np.random.default_rng(seed).normal(size=(rows, 5))
    x = pd.DataFrame({"a": z[:, 0], "b": 1e-3 * z[:, 1], "time": 1.7e9 + 100 * z[:, 2], "c": np.exp(z[:, 3])})
    angle = np.arctan2(z[:, 0] + z[:, 2], z[:, 1] + 0.5 * z[:, 4])
    many = np.array(["10", "2", "33", "-4", "5"])[((angle + np.pi) / (2 * np.pi) * 5).astype(int)]
    return x, {"two": (z[:, 0] * z[:, 2] + 0.3 * z[:, 4] > 0).astype(int), "many": many, "number": 50 + np.sin(z[:, 0]) + z[:, 2], "": None}


(TRAIN, TARGETS), (TEST, _) = table(400, 1), table(1000, 2)


def predict(model: str, rows: Any) -> Any:
    rows.to_csv("test.csv", index=False)
    run(KERNFIT, "predict", model, "test.csv", "--scores", "-o", "out.csv")
    return pd.read_csv("out.csv")


def gap(a: Any, b: Any, allowed: float) -> float:
    a, b = np.asarray(a, dtype=float), np.asarray(b, dtype=float)
    return float(np.abs(a - b).max() / allowed) if a.shape == b.shape else np.inf


def through_onnx(model: str, rows: Any) -> dict[str, float]:
    run(KERNFIT, "export", model, "-o", "m.onnx")
    onnx.checker.check_model("m.onnx", full_check=True)
    session, want = onnxruntime.InferenceSession("m.onnx"), predict(model, rows)
    got = dict(zip([output.name for output in session.get_outputs()], session.run(None, {"X": rows.to_numpy()})))
    classes = json.loads(session.get_modelmeta().custom_metadata_map.get("classes", "[]"))
    columns = {"scores": [f"score_{c}" for c in classes], "probabilities": [f"p_{c}" for c in classes]}
    # kernfit computes an SVM's scores in float32 where that is well within the tolerance of its fit.
    return {name: gap(values, want[columns.get(name, name)], 1e-3) for name, values in got.items()}


def through_libsvm(model: str) -> dict[str, float]:
    report, want = json.loads(run(KERNFIT, "export", model, "-o", "m.model", "--json")), predict(model, TEST)
    Path("rows").write_text("".join("0 " + " ".join(f"{j + 1}:{x!r}" for j, x in enumerate(row)) + "\n" for row in TEST.to_numpy().tolist()))
    Path("scaled").write_text(run("svm-scale", "-r", report["range"], "rows"))
    probabilities = any(name.startswith("p_") for name in want)
    run("svm-predict", "-b", str(int(probabilities)), "scaled", "m.model", "out")
    got = pd.read_csv("out", sep=" ", header=0 if probabilities else None)
    votes = np.sort(want.filter(like="score_").round().to_numpy())
    untied = votes[:, -1] > votes[:, -2] if votes.size else np.full(len(want), True)
    answers = want["prediction"] if "prediction" in want else 1 - 2 * want["novel"]
    gaps = {"prediction": gap(got.iloc[:, 0][untied], answers[untied], 1e-3)}
    return gaps | {f"p_{c}": gap(got[c], want[f"p_{c}"], 1e-3) for c in got.columns[1:]}


def exports() -> Iterator[Result]:
    holed = TEST.mask(np.random.default_rng(3).random(TEST.shape) < 0.05)
    for target, y in TARGETS.items():
        (TRAIN.assign(y=y) if target else TRAIN).to_csv("train.csv", index=False)
        for spec in BOTH[target] + ONNX_ONLY[target]:
            run(KERNFIT, "fit", "train.csv", "-m", spec, "-o", "m.kf")
            yield f"ONNX    {target} {spec}", through_onnx("m.kf", holed)
            if spec in BOTH[target]:
                yield f"LIBSVM  {target} {spec}", through_libsvm("m.kf")


def imports() -> Iterator[Result]:
    standard, least_most = preprocessing.StandardScaler, preprocessing.MinMaxScaler
    cases = [
        ("two", make_pipeline(standard(), svm.SVC(probability=True))),
        ("two", make_pipeline(least_most((-1, 1)), svm.NuSVC(kernel="poly", coef0=1))),
        ("two", make_pipeline(standard(), svm.LinearSVC())),
        ("many", make_pipeline(standard(), svm.SVC(C=30, probability=True))),
        ("many", make_pipeline(standard(), svm.SVC(C=30, break_ties=True))),
        ("many", make_pipeline(preprocessing.RobustScaler(), least_most(), svm.SVC(kernel="sigmoid", gamma=0.3, C=50))),
        ("many", GridSearchCV(make_pipeline(standard(), svm.LinearSVC()), {"linearsvc__C": [0.1, 1]})),
        ("many", make_pipeline(preprocessing.MaxAbsScaler(), svm.SVC(C=10))),
        ("number", svm.SVR(gamma=1e-4)),
        ("number", make_pipeline(standard(with_std=False), svm.NuSVR())),
        ("number", make_pipeline(standard(), svm.LinearSVR())),
        ("", make_pipeline(standard(), svm.OneClassSVM(nu=0.1))),
    ]
    Path("from_sklearn.py").write_text(run(KERNFIT, "import", "--script"))
    for target, model in cases:
        as_given = sparse.csr_matrix if "MaxAbs" in repr(model) else pd.DataFrame
        joblib.dump(model.fit(as_given(TRAIN), TARGETS[target]), "m.joblib")
        run(sys.executable, "from_sklearn.py", "m.joblib", "m.json")
        run(KERNFIT, "import", "m.json", "-o", "m.kf")
        got, rows = predict("m.kf", TEST), as_given(TEST)
        gaps = {"prediction": gap(got["prediction"] if target else 1 - 2 * got["novel"], model.predict(rows), 1e-8)}
        if "score" in got:
            gaps["score"] = gap(got["score"], model.decision_function(rows), 1e-7)
        if hasattr(model, "predict_proba"):
            gaps["probabilities"] = gap(got[[f"p_{c}" for c in model.classes_]], model.predict_proba(rows), 0.01)
        name = f"{target} {' | '.join(str(step) for step in getattr(model, 'best_estimator_', model if hasattr(model, 'steps') else [model]))}"
        yield f"import  {name}", gaps
        yield f"ONNX    {name}", through_onnx("m.kf", TEST)


def main() -> None:
    warnings.simplefilter("ignore")
    failed = False
    for results in (exports(), imports()):
        for name, gaps in results:
            differs = [output for output, share in gaps.items() if not share <= 1]
            print(f"{'DIFFERS' if differs else 'ok':8}{max(gaps.values()):8.1e}  {name}", *differs, flush=True)
            failed = failed or bool(differs)
    sys.exit(failed)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        main()
