"""Compare penalized paths with glmnet on random problems: python tests/differential/penalized.py N

Needs Rscript, with glmnet and jsonlite. Where the two differ, the optimality conditions decide
which is right. The exit status counts our faults.
"""

import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from scipy import sparse

import rselect as rs

sys.path.insert(0, str(Path(__file__).parents[1]))
from optimality import path_violation, violation
from random_problems import problem


def question(q, path):
    rows = np.unique((np.array([0.05, 0.25, 0.5, 0.75]) * len(path)).astype(int))
    x = q.x.toarray() if sparse.issparse(q.x) else q.x
    values = {"x": x, "y": q.y, "lambdas": path.lambdas[rows], **q.options}
    return rows, json.dumps({name: np.nan_to_num(v).tolist() for name, v in values.items()})


def judge(q, path, rows, answer):
    limit = 1e-9 if q.options["family"] == "gaussian" else 1e-6
    if not path_violation(q.x, q.y, path, **q.options) <= limit:
        return "FAULT: ours is not the optimum"
    if "error" in answer or len(answer["coef"]) < len(rows):
        return "glmnet refuses or stops early"
    ours, theirs = path.coef.to_numpy()[rows], np.array(answer["coef"], dtype=float)
    theirs = theirs[:, theirs.shape[1] - ours.shape[1] :]
    if np.abs(ours - theirs).max() > 1e-4 * np.abs(ours).max():
        off = violation(q.x, q.y, path.lambdas[rows], theirs, **q.options)
        if off > 1e-4:
            return "glmnet is far from the optimum"
        return "glmnet is inexact" if off > limit / 1000 else "both are optimal: not unique"
    first = np.array(answer["first"], dtype=float) * 2**0.5
    if np.isnan(first):
        return "same fits, and glmnet makes no grid"
    return "agree" if np.isclose(first, path.lambdas[0], rtol=1e-4) else "same fits, another grid"


def main(count):
    problems = [problem(seed) for seed in range(count)]
    paths = [rs.elastic_net(q.x, q.y, **q.options) for q in problems]
    rows, lines = zip(*map(question, problems, paths), strict=True)
    with tempfile.TemporaryDirectory() as folder:
        files = Path(folder, "in"), Path(folder, "out")
        files[0].write_text("\n".join(lines) + "\n")
        subprocess.run(["Rscript", Path(__file__).with_suffix(".R"), *files], check=True)
        answers = json.loads(files[1].read_text())
    verdicts = list(map(judge, problems, paths, rows, answers))
    for seed, (q, verdict) in enumerate(zip(problems, verdicts, strict=True)):
        if verdict != "agree":
            options = {name: "..." if np.ndim(v) else v for name, v in q.options.items()}
            print(f"seed {seed}: {verdict}; {q.x.shape}, {options}")
    print(dict(Counter(verdicts)))
    return sum(verdict.startswith("FAULT") for verdict in verdicts)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1])))
