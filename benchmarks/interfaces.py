"""Time everything around the solvers, beside R, and print the results as Markdown tables.

    python benchmarks/interfaces.py [--only REGEX]

Rscript must be on the PATH, with glmnet, lars, leaps, pls, ISLR2 and jsonlite. Each time is the
best of several runs, with every core allowed. Resident memory is read from Linux's /proc.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import interfaces_calls as calls
import numpy as np
from peers import best_time
from run import peak_memory
from scipy import sparse
from scipy.linalg.blas import dsyrk
from workloads import Job, draw, frame

import rselect as rs

HERE = Path(__file__).parent
SECONDS = 0.15
SMALL, LARGE, TALL, WIDE = (442, 10), (30_000, 25), (100_000, 200), (500, 20_000)

#: Run in a fresh process. It prints the peak of resident bytes beyond the input and the result.
RESIDENT = """
import sys, numpy as np, scipy.sparse, rselect as rs
def resident(field):
    return next(1024 * int(line.split()[1]) for line in open("/proc/self/status") if field in line)
name, family = sys.argv[1:]
x, y = np.load(name) if name.endswith("npy") else scipy.sparse.load_npz(name), np.load("y.npy")
rs.lasso(x[:, :2], y, family=family)  # so that the libraries are loaded
with open("/proc/self/clear_refs", "w") as peak:
    peak.write("5")
before = resident("VmRSS")
path = rs.lasso(x, y, family=family)
print(resident("VmHWM") - before - path.candidates.coefficients.slopes.nbytes)
"""


def simulated(n, p, **options):
    job = Job("", n, p, options.pop("rho", 0.3), "path", (), true=8, **options)
    return job, *draw(job)[:2]


def seconds(call, allowed=SECONDS):
    """The best time of a call. The first run, which may load a library, is given extra."""
    return min(best_time(call, 0)[0], best_time(call, allowed)[0])


def output(folder, *command):
    """What a command prints. Python keeps its bytecode, as it does for an installed package."""
    keeping = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(folder / "bytecode")}
    return subprocess.check_output(command, cwd=folder, env=os.environ | keeping, text=True)


def r_seconds(folder, setup, texts):
    """R's time for each call, or None where there is no call."""
    job = {"setup": setup, "calls": [text for text in texts if text], "seconds": SECONDS}
    (folder / "job.json").write_text(json.dumps(job))
    times = map(float, output(folder, "Rscript", HERE / "interfaces.R", "job.json").split())
    return [next(times) if text else None for text in texts]


def sent_to_r(folder, x, y):
    """Write the data, and give the R code that reads it."""
    x.T.tofile(folder / "x")
    y.tofile(folder / "y")
    return (
        f"y <- readBin('y', 'double', {len(y)}); x <- matrix(readBin('x', 'double', {x.size}), "
        f"length(y)); colnames(x) <- paste0('V', seq_len(ncol(x))); {calls.R_FRAMES}\n"
    )


def ms(time):
    if time is None:
        return ""
    return f"{time * 1e3:,.0f}" if time >= 0.1 else f"{time * 1e3:.3g}"


def beside(ours, theirs):
    """Cells for our times, for R's, and for R's over the slowest of ours."""
    slowest = max(time for time in ours if time is not None)
    return [*map(ms, ours), ms(theirs), f"{theirs / slowest:.2f}" if theirs else ""]


def size(shape):
    return "{:,} x {:,}".format(*shape)


def verdict(used, allowed):
    return "met" if used <= allowed else "**missed**"


def formula_budget(folder):
    """A formula may cost `to_numpy()`, one more copy and 5 ms more than arrays (ms)."""
    yield "Lasso", "Arrays", "Formula", "Allowed", "Budget"
    for shape in SMALL, TALL, WIDE:
        job, x, y = simulated(*shape)
        data = frame(job, x, y)
        extra = seconds(lambda data=data: data.to_numpy().copy(order="K")) + 0.005
        plain, named = rs.lasso(x, y), rs.lasso("y ~ .", data)
        pairs = {
            "fit": (partial(rs.lasso, x, y), partial(rs.lasso, "y ~ .", data)),
            "predict": (partial(plain.predict, x), partial(named.predict, data)),
        }
        for name, pair in pairs.items():
            arrays, formula = (seconds(call, 0.5) for call in pair)
            allowed = arrays + extra
            times = map(ms, (arrays, formula, allowed))
            yield f"{name}, {size(shape)}", *times, verdict(formula, allowed)


def memory_budget(folder):
    """Peak resident memory beyond the input and the result, as a multiple of X."""
    yield "Lasso", "X (MB)", "Peak", "Allowed", "Budget"
    cases = [
        ("tall", TALL, {}, 0.25),
        ("wide", WIDE, {}, 1),
        ("tall logistic", (50_000, 200), {"family": "binomial"}, 1),
        ("sparse", (20_000, 50_000), {"columns": "sparse", "rho": 0.001}, 1),
    ]
    for name, shape, options, allowed in cases:
        job, x, y = simulated(*shape, **options)
        np.save(folder / "y.npy", y)
        if sparse.issparse(x):
            file, held = "x.npz", x.data.nbytes + x.indices.nbytes + x.indptr.nbytes
            sparse.save_npz(folder / file, x, compressed=False)
        else:
            file, held = "x.npy", x.nbytes
            np.save(folder / file, x)
        peak = int(output(folder, sys.executable, "-c", RESIDENT, file, job.family)) / held
        label = f"{name}, {size(shape)}"
        yield label, f"{held / 1e6:.0f}", f"{peak:.2f}", f"{allowed:g}", verdict(peak, allowed)


def import_budget(folder):
    """Importing rselect may cost 15% more than importing formulaic (ms)."""
    yield "rselect", "formulaic", "Ratio", "Budget"
    code = "from time import perf_counter as now; start = now(); import {}; print(now() - start)"
    runs = [
        [float(output(folder, sys.executable, "-c", code.format(name))) for name in names]
        for names in [("rselect", "formulaic")] * 5
    ]
    ours, theirs = np.min(runs, axis=0)
    yield ms(ours), ms(theirs), f"{ours / theirs:.2f}", verdict(ours, 1.15 * theirs)


def functions(folder):
    """Each function through each interface (ms). The ratio is R's time over our slowest."""
    yield "Function", "Size", "Formula", "Arrays", "scikit-learn", "R", "Ratio"
    for shape in SMALL, LARGE:
        job, x, numbers = simulated(*shape)
        texts = [row[-1] for row in calls.FUNCTIONS]
        in_r = r_seconds(folder, sent_to_r(folder, x, numbers), texts)
        for (name, function, estimator, _), theirs in zip(calls.FUNCTIONS, in_r, strict=True):
            y = (numbers > 0) * 1.0 if name.startswith("logistic") else numbers
            ours = [
                seconds(partial(function, "y ~ .", frame(job, x, y))),
                seconds(partial(function, x, y)),
                None if estimator is None else seconds(partial(estimator.fit, x, y)),
            ]
            yield name, size(shape), *beside(ours, theirs)


def results(folder):
    """What is asked of a result (ms). The ratio is R's time over our slowest."""
    yield "Call", "Size", "Formula", "Arrays", "R", "Ratio"
    for shape in SMALL, LARGE:
        job, x, y = simulated(*shape)
        event = (y > 0) * 1.0
        data, classes = frame(job, x, y), frame(job, x, event)
        named = calls.members(("y ~ .", data), ("y ~ .", classes), (data,), (classes,))
        plain = calls.members((x, y), (x, event), (x, y), (x, event))
        setup = sent_to_r(folder, x, y) + calls.R_MODELS
        in_r = r_seconds(folder, setup, [text for _, text in named.values()])
        for name, theirs in zip(named, in_r, strict=True):
            ours = [seconds(named[name][0]), seconds(plain[name][0])]
            yield name, size(shape), *beside(ours, theirs)


def real_data(folder):
    """The lasso on ISLR2's data, beside glmnet and cv.glmnet on our lambdas and folds (ms)."""
    yield "Data", "Size", "Job", "rselect", "R", "Ratio"
    for name, (family, code) in calls.REAL_DATA.items():
        export = "writeBin(as.numeric(x), 'x'); writeBin(as.numeric(y), 'y')"
        output(folder, "Rscript", "-e", f"library(ISLR2); {code}; {export}")
        y = np.fromfile(folder / "y")
        x = np.fromfile(folder / "x").reshape(-1, len(y)).T
        path = partial(rs.lasso, x, y, family=family)
        cv = path().cv()
        cv.path.lambdas.tofile(folder / "lambdas")
        cv.folds.astype(float).tofile(folder / "folds")
        setup = sent_to_r(folder, x, y) + (
            "lambdas <- readBin('lambdas', 'double', 100); options(warn = -1); "
            "folds <- readBin('folds', 'double', length(y))"
        )
        arguments = f"x, y, family = '{family}', lambda = lambdas"
        texts = [f"glmnet({arguments})", f"cv.glmnet({arguments}, foldid = folds)"]
        jobs = {f"{family} path": path, "and 10 folds": lambda path=path: path().cv()}
        for (job, call), theirs in zip(jobs.items(), r_seconds(folder, setup, texts), strict=True):
            yield name, size(x.shape), job, *beside([seconds(call)], theirs)


def growth(folder):
    """How many times the time, and NumPy's peak memory, grow with the rows and the columns."""
    yield "Job", "Size", "ms", "10x rows: time", "memory", "10x columns: time", "memory"
    for name, (function, n, p) in calls.GROWING.items():
        costs = []
        for shape in (n, p), (10 * n, p), (n, 10 * p):
            call = partial(function, *simulated(*shape)[1:])
            costs.append((seconds(call), peak_memory(call)))
        factors = (np.array(costs[1:]) / costs[0]).ravel()
        yield name, size((n, p)), ms(costs[0][0]), *(f"{factor:.1f}" for factor in factors)


def floors(folder):
    """Tall data, 100,000 x 200, beside the least work that could do the job (ms)."""
    yield "Job", "rselect", "Floor", "Its time", "Ratio"
    _, x, y = simulated(*TALL)
    path, ols = rs.lasso(x, y), rs.lm(x, y)
    product = "one dsyrk", seconds(lambda: dsyrk(1.0, x, trans=1), 0.5)
    one_pass = "one pass over X", seconds(lambda: x @ x[0], 0.5)
    jobs = {
        "lasso": (lambda: rs.lasso(x, y), product),
        "10 folds of a fitted lasso": (path.cv, product),
        "ridge": (lambda: rs.ridge(x, y), product),
        "lars": (lambda: rs.lars(x, y), product),
        "lm": (lambda: rs.lm(x, y), product),
        "predict from every column": (lambda: ols.predict(x), one_pass),
        "at, which checks X for edits": (lambda: path.at(lam=0.01), one_pass),
    }
    for name, (call, (floor, least)) in jobs.items():
        time = seconds(call, 0.5)
        yield name, ms(time), floor, ms(least), f"{time / least:.2f}"


def resampling(folder):
    """Many fits on 200 x 10 (ms)."""
    yield "Job", "rselect", "R", "Ratio"
    job, x, y = simulated(200, 10)
    jobs = calls.resampling(x, y, frame(job, x, y))
    in_r = r_seconds(folder, sent_to_r(folder, x, y), [text for _, text in jobs.values()])
    for (name, (call, _)), theirs in zip(jobs.items(), in_r, strict=True):
        yield name, *beside([seconds(call)], theirs)


def cold_start(folder):
    """A student's script on Hitters, from a cold start to the end of each part (ms)."""
    yield "Script", "Python", "R", "Ratio"
    python = r = ""
    for name, (more_python, more_r) in calls.SCRIPT.items():
        python, r = f"{python}{more_python}\n", f"{r}{more_r}\n"
        (folder / "script.py").write_text(python)
        (folder / "script.R").write_text(f"suppressMessages({{{r}}})")
        ours = seconds(partial(output, folder, sys.executable, "script.py"), 1)
        yield name, *beside([ours], seconds(partial(output, folder, "Rscript", "script.R"), 1))


TABLES = [
    formula_budget,
    memory_budget,
    import_budget,
    functions,
    results,
    real_data,
    growth,
    floors,
    resampling,
    cold_start,
]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    names = ", ".join(table.__name__ for table in TABLES)
    parser.add_argument("--only", default="", help=f"a regular expression for tables: {names}")
    only = parser.parse_args().only
    os.environ["TQDM_DISABLE"] = "1"  # no progress bars among the tables
    warnings.simplefilter("ignore", rs.RselectWarning)
    for table in TABLES:
        if re.search(only, table.__name__):
            print(f"\n{table.__doc__}\n")
            with tempfile.TemporaryDirectory() as folder:
                for number, cells in enumerate(table(Path(folder))):
                    print(f"| {' | '.join(cells)} |", flush=True)
                    if number == 0:
                        print("|---" * len(cells) + "|")


if __name__ == "__main__":
    main()
