"""Compare lm, glm, stepwise and subsets with R on seeded random problems.

    python tests/differential/selection.py 500

Needs Rscript on the PATH. With a file name after the count, it stores the problems and R's
answers there, which is how tests/reference/selection_random.json is made.
"""

import json
import subprocess
import sys
import tempfile
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

import rselect as rs

RIGHT_SIDES = [
    "x1 + x2 + x3 + x4 + a + b",
    "x1 + x2 + x3 + x4 + x5 + x6 + x7",
    "(x1 + x2 + a)^2 + x3",
    "a * b + x1 + x2",
    "a * b * x1",
    "(a + b + x1 + x2)^2",
    "x1 + x2 + I(x1 + x2) + x3 + a",
    "x1 + I(a == 'q') + a + x2 + x3",
    "poly(x1, 3) + x2 * b + x3",
    "a + a:x1 + x2 + x3",
    "x1 + a:b + x2",
    "x1 + x2 + x3 + a - 1",
    "x1 + a + b + x2 - 1",
    "x1:a + x1:b + x2",
]


def make_problem(seed):
    rng = np.random.default_rng(seed)
    n, family = int(rng.integers(45, 120)), str(rng.choice(["gaussian", "binomial", "poisson"]))
    x = rng.normal(size=(n, 7)) + rng.choice([0, 1, 3]) * rng.normal(size=(n, 1))
    d = pd.DataFrame((x / x.std()).round(3), columns=[f"x{j}" for j in range(1, 8)])
    d["a"], d["b"] = rng.choice(list("pqr"), n), rng.choice(list("uv"), n)
    if rng.random() < 0.3:
        d.loc[d.a == "r", "b"] = "u"  # an empty cell
    d["o"] = rng.uniform(-0.5, 0.5, n).round(2)
    d["w"] = rng.choice([0, 1, 2, 3], n, p=[0.05, 0.45, 0.3, 0.2]) if rng.random() < 0.4 else 1
    effects = rng.normal(size=5) * rng.choice([0, 0.2, 0.6], 5)
    link = np.column_stack([d.x1, d.x2, d.x3, d.a == "q", d.x1 * (d.b == "v")]) @ effects
    response = "y"
    if family == "gaussian":
        d["y"] = (link + rng.normal(size=n)).round(3)
    elif family == "poisson":
        d["y"] = rng.poisson(np.exp(link + 1))
    else:
        trials = rng.integers(1, 9, n) if rng.random() < 0.5 else np.ones(n, dtype=int)
        d["y"] = rng.binomial(trials, 1 / (1 + np.exp(-link)))
        if trials.max() > 1:
            d["f"], response = trials - d.y, "cbind(y, f)"
    right, offset = str(rng.choice(RIGHT_SIDES)), ["offset(o)"] * (rng.random() < 0.3)
    direction = str(rng.choice(["forward", "backward", "both"]))
    empty = direction == "forward" or (direction == "both" and rng.random() < 0.5)
    return {
        "seed": seed,
        "data": d.to_dict("list"),
        "formula": f"{response} ~ {' + '.join([*offset, right])}",
        "family": family,
        "offset": offset,
        "intercept": not right.endswith("- 1"),
        "keep": ["x2"] * ("x2" in right and rng.random() < 0.25),
        "direction": direction,
        "start": "empty" if empty else "full",
        "by": str(rng.choice(["aic", "kic", "bic"])),
    }


def ask_r(problems):
    with tempfile.TemporaryDirectory() as folder:
        asked, answered = Path(folder, "problems.json"), Path(folder, "answers.json")
        asked.write_text(json.dumps(problems))
        subprocess.run(["Rscript", Path(__file__).with_suffix(".R"), asked, answered], check=True)
        return json.loads(answered.read_text())


def our_answers(problem):
    """For each of R's answers, a function that gives ours."""
    d, by, keep = pd.DataFrame(problem["data"]), problem["by"], problem["keep"]

    def run(function, **options):
        return function(problem["formula"], d, family=problem["family"], weights="w", **options)

    def search():
        options = {name: problem[name] for name in ("direction", "start", "by", "keep")}
        return run(rs.stepwise, **options)

    full = run(rs.glm)
    return {
        "coef": lambda: full.coef,
        "se": lambda: full.table["std_error"],
        "aic": lambda: full.criterion("aic"),
        "bic": lambda: full.criterion("bic"),
        "drop1": lambda: full.drop1()["p_value"],
        "anova": lambda: full.anova()["p_value"].dropna(),
        "r2": lambda: full.criterion("adj_r2"),
        "confint": full.confint,
        "profile": full.confint,
        "interval": lambda: full.predict(d[d.w > 0][:3], interval="prediction"),
        "steps": lambda: search().steps["extract_aic"],
        "fitted": lambda: search().fitted[d.w > 0],
        "subsets": lambda: run(rs.subsets, keep=keep).table["deviance"],
        "best": lambda: run(rs.best_subset, by=by, keep=keep).criterion(by),
    }


def compare(problem, answer):
    """Yield each quantity's name, its outcome, and the details of any disagreement."""
    if "error" in answer or "separated" in answer:
        yield "all", f"skipped: {answer.get('error', 'separated')}", ""
        return
    ours = our_answers(problem)
    for name, values in answer.items():
        expected = np.array(values, dtype=float)
        got = np.asarray(ours[name](), dtype=float).ravel()
        # R interpolates its profiles, and takes a GLM's errors from the last iteration but one.
        rtol = {"profile": 5e-3, "se": 1e-4}.get(name, 1e-6)
        atol = rtol * np.nanmax(np.abs(expected), initial=0) * (1 if name == "profile" else 1e-2)
        if got.shape == expected.shape and np.allclose(got, expected, rtol, atol, equal_nan=True):
            yield name, "agreed", ""
        else:
            yield name, "DISAGREED", f"ours {got[:12]}\n    R    {expected[:12]}"


def main(count, store=None):
    problems = [make_problem(seed) for seed in range(int(count))]
    pairs = list(zip(problems, ask_r(problems), strict=True))
    if store:
        Path(store).write_text(json.dumps(pairs, separators=(",", ":")) + "\n")
    outcomes = Counter()
    warnings.simplefilter("ignore", rs.RselectWarning)
    for problem, answer in pairs:
        for name, outcome, details in compare(problem, answer):
            outcomes[outcome] += 1
            if details:
                options = [problem[key] for key in ("formula", "family", "direction", "start")]
                print(f"seed {problem['seed']}, {name}: {options}\n    {details}")
    print(f"{count} problems; quantities compared: {dict(outcomes)}")
    return outcomes["DISAGREED"] > 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
