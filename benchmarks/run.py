"""Time rselect beside its peers, and check its accuracy in the same run.

    python benchmarks/run.py [--wider] [--only REGEX] [--adelie PYTHON] [--save FILE]

Rscript must be on the PATH. Each side gets its best time over thread counts, on our lambda grid
and folds. Peers run at their default tolerances, in processes of their own.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np
from peers import PEERS, best_time
from scipy import sparse
from threadpoolctl import threadpool_limits
from workloads import CALLS, GROUP_WIDTH, HEADLINE, WIDER, draw

HERE = Path(__file__).parent
sys.path.insert(0, str(HERE.parent / "tests"))
from optimality import violation  # noqa: E402

THREADS = sorted({1, os.cpu_count()})
SECONDS = 1.0

#: These use no threads, so one count is enough.
SERIAL = {"glmnet", "cv.glmnet", "step", "leaps", "model.matrix", "lm", "glm"}


def write_job(folder, job, x, y, weights, result):
    if sparse.issparse(x):
        arrays = {"x": x.data, "rows": x.indices.astype("i4"), "starts": x.indptr.astype("i4")}
    else:
        arrays = {"x": x.T.astype(float, order="C", copy=False)}
    arrays |= {"y": y, "weights": weights}
    if job.call == "cv":
        arrays |= {"folds": result.folds * 1.0, "lambdas": result.path.lambdas}
    elif job.call in ("path", "groups"):
        arrays["lambdas"] = result.lambdas
    for name, values in arrays.items():
        if values is not None:
            values.tofile(folder / name)
    facts = {
        "method": {"pcr": "svdpc", "pls": "kernelpls"}.get(job.call, "exhaustive"),
        "size": 20,
        "relax": False,
        "sparse": sparse.issparse(x),
        "factors": job.p * (job.columns == "factors"),
        "group_width": GROUP_WIDTH if job.call == "groups" else 1,
        "seconds": SECONDS,
    }
    (folder / "job.json").write_text(json.dumps(vars(job) | facts | job.options))


def time_peer(folder, peer, adelie):
    if peer in PEERS:
        command = [adelie if peer == "adelie" else sys.executable, HERE / "peers.py"]
    else:
        command = ["Rscript", HERE / "peers.R"]
    times = []
    for threads in THREADS[:1] if peer in SERIAL else THREADS:
        counts = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), str(threads))
        done = subprocess.run(
            [*command, folder, peer], env=os.environ | counts, capture_output=True, text=True
        )
        if done.returncode:
            print(f"  {peer} failed: {done.stderr.strip()[-200:]}")
        else:
            times.append(float(done.stdout.split()[-1]))
    return min(times, default=None)


def time_ours(run):
    times = []
    for threads in THREADS:
        with threadpool_limits(threads):
            run()
            time.sleep(0.2)  # so that no idle BLAS thread is still spinning
            seconds, result = best_time(run, SECONDS)
        times.append(seconds)
    return min(times), result


def peak_memory(run):
    """The most that NumPy holds during the call, beyond its result. The kernels' own is small."""
    tracemalloc.start()
    result = run()
    kept, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    del result
    return peak - kept


def measure(job, adelie):
    x, y, weights = draw(job)
    run = CALLS[job.call](job, x, y, weights)
    seconds, result = time_ours(run)
    size = x.data.nbytes + x.indices.nbytes if sparse.issparse(x) else x.nbytes
    row = {"name": job.name, "shape": [job.n, job.p], "target": job.target, "seconds": seconds}
    row |= {"memory": peak_memory(run) / size, "peers": {}, "violations": {}}

    def check(name, coef):
        options = {"family": job.family, "l1_ratio": job.l1_ratio, "weights": weights}
        if job.call == "groups":
            options["groups"] = np.arange(job.p) // GROUP_WIDTH
        exact = x.astype(float, copy=False)
        row["violations"][name] = violation(exact, y, result.lambdas[: len(coef)], coef, **options)

    if job.call in ("path", "groups"):
        coef = result.coef.to_numpy()
        check("rselect", coef)
        assert row["violations"]["rselect"] <= (1e-9 if job.family == "gaussian" else 1e-6)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_job(folder, job, x, y, weights, result)
        for peer in job.peers:
            if peer == "adelie" and adelie is None:
                continue
            if (seconds := time_peer(folder, peer, adelie)) is not None:
                row["peers"][peer] = seconds
            if (folder / "coef").exists():
                check(peer, np.fromfile(folder / "coef").reshape(-1, coef.shape[1]))
                (folder / "coef").unlink()
    return row


def report(row):
    line = f"{row['name']:<26}{row['seconds'] * 1e3:10.2f} ms  memory {row['memory']:5.2f} X"
    if row["peers"]:
        ratio = min(row["peers"].values()) / row["seconds"]
        verdict = "" if ratio >= row["target"] else " MISSED"
        each = (f"{peer} {time / row['seconds']:.1f}x" for peer, time in row["peers"].items())
        line += f"{ratio:8.1f}x (aim {row['target']:g}{verdict})  {', '.join(each)}"
    errors = ", ".join(f"{name} {value:.0e}" for name, value in row["violations"].items())
    print(line + (f"; violation: {errors}" if errors else ""), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--wider", action="store_true", help="add other shapes and methods")
    parser.add_argument("--only", default="", help="a regular expression for job names")
    parser.add_argument("--adelie", help="the Python of an environment that has adelie")
    parser.add_argument("--save", type=Path, help="write the results as JSON")
    arguments = parser.parse_args()
    rows = []
    for job in HEADLINE + WIDER * arguments.wider:
        if re.search(arguments.only, job.name):
            rows.append(measure(job, arguments.adelie))
            report(rows[-1])
            if arguments.save:
                arguments.save.write_text(json.dumps(rows, indent=1))


if __name__ == "__main__":
    main()
