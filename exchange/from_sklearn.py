"""Writes a fitted scikit-learn SVM, with any scalers in front of it, as JSON for `kernfit import`.

    python from_sklearn.py model.joblib model.json [TARGET]

Or, where the model is in memory: from_sklearn.save(model, "model.json").
Loading a pickle runs the code in it, so give this only files that you trust.
"""

import copy
import itertools
import json
import sys
import warnings
from typing import Any

import joblib
import numpy as np
from scipy import sparse
from sklearn import preprocessing, svm
from sklearn.utils.validation import check_is_fitted

KERNEL_MACHINES = (svm.SVC, svm.NuSVC, svm.OneClassSVM, svm.SVR, svm.NuSVR)
CHECK_ROWS = 50


def compressed(matrix: Any) -> dict[str, Any]:
    m = sparse.csr_matrix(matrix, dtype=float).sorted_indices()
    return {"width": m.shape[1], "starts": m.indptr, "index": m.indices, "values": m.data}


def dense(matrix: Any) -> Any:
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def scaling(step: Any) -> dict[str, Any]:
    """Returns a scaler as (x - origin) * factor."""
    kind, zeros = type(step), np.zeros(getattr(step, "n_features_in_", 0))
    if getattr(step, "clip", False):
        raise ValueError(f"kernfit cannot import a {kind.__name__} with clip=True")
    if kind is preprocessing.MinMaxScaler:
        return {"origin": -step.min_ / step.scale_, "factor": step.scale_, "range": step.feature_range}
    if kind is preprocessing.MaxAbsScaler:
        return {"origin": zeros, "factor": 1 / step.scale_, "range": (-1, 1)}
    if kind is preprocessing.StandardScaler:
        origin = step.mean_ if step.with_mean else zeros
    elif kind is preprocessing.RobustScaler:
        origin = step.center_ if step.with_centering else zeros
    else:
        raise ValueError(f"kernfit imports only scalers in front of an SVM, not {kind.__name__}")
    return {"origin": origin, "factor": zeros + 1 if step.scale_ is None else 1 / step.scale_}


def machines(m: Any) -> dict[str, Any]:
    """Returns the sums over support rows, with the signs of decision_function."""
    if type(m) in (svm.LinearSVC, svm.LinearSVR):
        weights = m.coef_.reshape(-1, m.n_features_in_)
        count = weights.shape[0]
        return {"kernel": "linear", "support": weights, "coefficients": np.eye(count), "bias": np.zeros(count) + m.intercept_}
    if type(m) not in KERNEL_MACHINES:
        raise ValueError(f"kernfit imports SVMs, not {type(m).__name__}")
    if m.kernel not in ("linear", "poly", "rbf", "sigmoid"):
        raise ValueError(f"kernfit cannot import the kernel {m.kernel}")
    out = {"kernel": m.kernel, "gamma": m._gamma, "degree": m.degree, "coef0": m.coef0}
    out |= {"support": m.support_vectors_, "coefficients": dense(m.dual_coef_), "bias": m.intercept_}
    if hasattr(m, "classes_"):
        of, dual = np.repeat(np.arange(len(m.classes_)), m.n_support_), out["coefficients"]
        pairs = itertools.combinations(range(len(m.classes_)), 2)
        out["coefficients"] = sparse.vstack([sparse.csr_matrix(dual[b - 1] * (of == a) + dual[a] * (of == b)) for a, b in pairs])
        out |= {"class": of, "break_ties": m.break_ties, "prob_a": m._probA, "prob_b": m._probB}
    return out


def check(model: Any, last: Any, support: Any, scalings: list[dict[str, Any]]) -> dict[str, Any]:
    """Returns rows that lie between support rows, in the data's units, and what the model says of them."""
    ends = sparse.vstack([sparse.csr_matrix(support), sparse.csr_matrix((1, support.shape[1]))], format="csr", dtype=float)
    random = np.random.default_rng(0)
    share, (a, b) = random.random(CHECK_ROWS), random.integers(ends.shape[0], size=(2, CHECK_ROWS))
    rows = sparse.diags(share) @ ends[a] + sparse.diags(1 - share) @ ends[b]
    for s in reversed(scalings):
        rows = rows @ sparse.diags(1 / s["factor"])
        rows = dense(rows) + s["origin"] if s["origin"].any() else rows
    rows = rows if sparse.issparse(support) else dense(rows)
    out = {"rows": compressed(rows), "predictions": model.predict(rows)}
    if hasattr(model, "classes_"):
        out["labels"] = [str(label) for label in out.pop("predictions")]
    if hasattr(model, "decision_function"):
        last.decision_function_shape = "ovo"
        out["scores"] = model.decision_function(rows).ravel()
    if hasattr(model, "predict_proba"):
        out["probabilities"] = model.predict_proba(rows).ravel()
    return out


def save(model: Any, path: str, target: str = "") -> None:
    """Writes an SVM, a Pipeline that ends in one, or the winner of a search. target names the column that it predicts."""
    model = copy.deepcopy(getattr(model, "best_estimator_", model))
    *scalers, last = [step for _, step in getattr(model, "steps", [("", model)]) if step not in (None, "passthrough")]
    check_is_fitted(last)
    scalings, out = [scaling(step) for step in scalers], machines(last)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "X does not have valid feature names")
        out["check"] = check(model, last, out["support"], scalings)
    out |= {name: compressed(out[name]) for name in ("support", "coefficients")}
    out |= {name: getattr(last, name, None) for name in ("C", "nu", "epsilon")}
    out |= {"estimator": type(last).__name__, "scalings": scalings, "target": target}
    out |= {"columns": getattr(model, "feature_names_in_", None), "classes": [str(c) for c in getattr(last, "classes_", [])]}
    text = json.dumps({"from_sklearn": 1} | out, default=lambda x: x.tolist(), allow_nan=False)
    with open(path, "w", encoding="utf-8") as file:
        file.write(text + "\n")


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    try:
        save(joblib.load(sys.argv[1]), *sys.argv[2:])
    except (OSError, TypeError, ValueError) as error:
        sys.exit(f"{sys.argv[0]}: {error}")
