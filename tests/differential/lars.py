"""Compare lars, pcr and pls with R on seeded random problems: python tests/differential/lars.py N

Needs Rscript, with the packages lars, pls and jsonlite. Where a LARS path differs from R's, the
conditions that define the path decide which is right. The exit status counts our faults.
"""

import json
import subprocess
import sys
import tempfile
import warnings
from collections import Counter
from pathlib import Path

import numpy as np

import rselect as rs

LARS = ("lasso", "lar", "stagewise", "stepwise")
KINDS = ("plain", "correlated", "units", "binary", "duplicate", "collinear", "constant", "exact")


def random_data(random, n, p, kind):
    x = random.normal(size=(n, p))
    if kind == "correlated":
        x += 3 * random.normal(size=(n, 1))
    elif kind == "units":
        x = (x + random.normal(size=p) * 10) * 10.0 ** random.uniform(-1.5, 1.5, p)
    elif kind == "binary":
        x = (x > 0.3) * 1.0
    elif kind == "duplicate" and p > 2:
        x[:, -2:] = x[:, :1] * [1, -2]
    elif kind == "collinear" and p > 2:
        x[:, -1] = x[:, 0] + x[:, 1]
    elif kind == "constant" and p > 1:
        x[:, 1] = 3
    y = x[:, :4] @ random.normal(size=min(p, 4)) + random.normal(size=n) * (kind != "exact")
    y = np.round(y) if kind == "binary" else y
    y[0] += np.ptp(y) == 0
    return x, y


def make_problem(seed):
    random = np.random.default_rng(seed)
    method, kind = (*LARS, "pcr", "pls")[seed % 6], KINDS[seed // 6 % len(KINDS)]
    n, p = int(random.integers(6, 60)), int(random.choice([2, 3, 5, 10, 20, 50, 900]))
    x, y = random_data(random, n, p, kind)
    size = max(min(p - 2, n // 2 - 2, 6), 1)
    return {
        "seed": seed,
        "kind": kind,
        "method": method,
        "x": x.tolist(),
        "y": y.tolist(),
        "standardize": bool(random.random() < 0.75),
        "intercept": bool(random.random() < 0.8),
        "size": size,
        "folds": 3 * (seed % 5 < 2 and kind in KINDS[:3]),
    }


def violation(x, y, slopes, lambdas, method, standardize=True, intercept=True, weights=None):
    """How far a path is from the conditions that define it, relative to the first gradient."""
    weights = np.ones(len(y)) if weights is None else weights
    if intercept:
        x, y = x - x[weights.argmax()], y - np.average(y, weights=weights)
        x = x - np.average(x, axis=0, weights=weights)
    x, y = x * np.sqrt(weights)[:, None], y * np.sqrt(weights)
    length = np.linalg.norm(x, axis=0)
    scale = np.where(length > 0, length, 1) if standardize else np.ones(len(length))
    gradient, lam = (y - slopes @ x.T) @ x / scale, lambdas[:, None]
    size = np.linalg.norm(y) * (length / scale).max() or 1.0
    moves = np.diff(slopes * scale, axis=0)
    moving = np.abs(moves) * length / scale > 1e-9 * np.linalg.norm(y)
    faults = [np.abs(np.abs(gradient).max(axis=1) - lambdas), lambdas[-1:]]
    if method == "lasso":
        faults.append(np.abs(gradient - lam * np.sign(slopes))[slopes != 0])
    if method == "stepwise":
        faults.append(np.abs(gradient)[slopes != 0])
        faults.append(np.minimum.accumulate(lam - np.abs(gradient))[:-1][moving])
    else:
        sign = np.sign(moves if method == "stagewise" else gradient[:-1])
        faults += [np.abs(gradient[1:] - lam[1:] * sign)[moving], np.diff(lambdas)]
        faults.append(np.abs(gradient[:-1] - lam[:-1] * sign)[moving])
    return max(fault.max(initial=0) for fault in faults) / size


def close(ours, theirs):
    ours, theirs = np.asarray(ours, dtype=float), np.array(theirs, dtype=float)
    return ours.shape == theirs.shape and np.abs(ours - theirs).max() <= 1e-6 * np.abs(ours).max()


def distinct_knots(lambdas):
    falls = np.append(lambdas[1:] < lambdas[:-1] * (1 - 1e-6), True)
    return falls & ((lambdas > 1e-6 * lambdas[0]) | (lambdas == 0))


def norm_falls(path):
    betas = path.candidates.knots.betas
    moves = np.diff(betas, axis=0)
    slopes = np.where(betas[:-1] == 0, np.abs(moves), np.sign(betas[:-1]) * moves)
    return (slopes.sum(axis=1) < 0).any()


def judge_lars(problem, answer, x, y):
    options = {name: problem[name] for name in ("method", "standardize", "intercept")}
    path = rs.lars(x, y, **options)
    slopes = path.coef.to_numpy()[:, problem["intercept"] :]
    if violation(x, y, slopes, path.lambdas, **options) > 1e-9:
        return "FAULT: ours breaks the conditions"
    if "error" in answer:
        return "R fails"
    theirs, lambdas = np.array(answer["slopes"], dtype=float), np.array(answer["lam"], dtype=float)
    lambdas, rss = lambdas[: len(theirs)], np.array(answer["rss"], dtype=float)
    if problem["method"] == "stagewise":
        # R repeats some knots, and on wide data each side ends the endless tail in its own way.
        ours, kept = (distinct_knots(values) for values in (path.lambdas, lambdas))
    else:
        ours = kept = slice(None)
    if not close(slopes[ours], theirs[kept]):
        if not violation(x, y, theirs, lambdas, **options) < 1e-9:
            return "R breaks the conditions"
        unique = problem["kind"] in KINDS[:3]
        return "FAULT: paths differ" if unique else "both meet the conditions"
    if not close(path.candidates.deviance[ours], rss[kept]):
        return "FAULT: RSS differs"
    if problem["folds"] and not close(path.cv(3).table[["mean", "se"]], answer["cv"]):
        folds = path.cv(3).folds
        paths = [rs.lars(x[folds != k], y[folds != k], **options) for k in (1, 2, 3)]
        if any(norm_falls(fold) for fold in paths):
            return "the norm falls, so a fraction is not one place"
        return "FAULT: cross-validation differs"
    return "agree"


def judge_components(problem, answer, x, y):
    options = {name: problem[name] for name in ("standardize", "intercept")}
    path = getattr(rs, problem["method"])(x, y, max_size=problem["size"], **options)
    if "error" in answer or np.isnan(np.array(answer["slopes"], dtype=float)).any():
        return "R fails"
    ours = {
        "slopes": path.coef.to_numpy()[1:, problem["intercept"] :],
        "x_ratio": path.table["x_ratio"][1:],
    }
    if problem["folds"]:
        ours["cv"] = path.cv(3).table["mean"][1:]
    wrong = [name for name, values in ours.items() if not close(values, answer[name])]
    if not close(path.table["deviance"], [path.design.null_deviance, *answer["rss"]]):
        wrong.append("rss")
    if wrong and problem["method"] == "pcr":
        shares = np.diff(rs.pcr(x, y, **options).table["x_ratio"])[: problem["size"] + 1]
        if np.isclose(shares[1:], shares[:-1], rtol=1e-9).any():
            return "components have equal variance, so are not unique"
    return f"FAULT: {', '.join(wrong)} differ" if wrong else "agree"


def main(count):
    warnings.simplefilter("ignore", rs.RselectWarning)
    problems = [make_problem(seed) for seed in range(count)]
    with tempfile.TemporaryDirectory() as folder:
        asked, answered = Path(folder, "problems.json"), Path(folder, "answers.json")
        asked.write_text(json.dumps(problems))
        subprocess.run(["Rscript", Path(__file__).with_suffix(".R"), asked, answered], check=True)
        answers = json.loads(answered.read_text())
    verdicts = Counter()
    for problem, answer in zip(problems, answers, strict=True):
        x, y = np.array(problem.pop("x")), np.array(problem.pop("y"))
        judge = judge_lars if problem["method"] in LARS else judge_components
        verdict = judge(problem, answer, x, y)
        verdicts[verdict] += 1
        if verdict != "agree":
            print(f"{verdict}: {x.shape}", *problem.values(), answer.get("error", ""))
    print(f"{count} problems:", dict(verdicts))
    return min(sum(n for verdict, n in verdicts.items() if verdict.startswith("FAULT")), 100)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1])))
