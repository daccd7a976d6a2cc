"""A cross-validated lasso on Parquet files several times the size of two workers' memory.

    python benchmarks/dask_lasso.py                 # 4.9 GB of files, 2 workers of 600 MB
    python benchmarks/dask_lasso.py --ratio 0.5     # a quick trial

It times the fit against reading the files, compares peak memory with that on a quarter of them,
and fits again while a worker is killed. The files are temporary; the cluster is on loopback.
"""

import argparse
import logging
import math
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import psutil
from distributed import Client, LocalCluster

import rselect as rs

WORKERS = 2
CELLS_PER_FILE = 2_000_000


def write_file(folder, number, columns):
    """Correlated columns, 20 of which matter, and a text column whose levels vary by file."""
    random, rows = np.random.default_rng(number), CELLS_PER_FILE // columns
    x = random.normal(size=(columns, rows)) + random.normal(size=rows)
    frame = pd.DataFrame(x.T).add_prefix("x")
    frame["site"] = np.array(list("abcde"))[(number + random.integers(2, size=rows)) % 5]
    frame["y"] = x[:20].sum(axis=0) / 10 + (frame["site"] == "c") + 3 * random.normal(size=rows)
    path = Path(folder, f"part.{number:04}.parquet")
    frame.to_parquet(path, use_dictionary=["site"])
    return path


def read(files, columns=None):
    """Load every partition whole, and keep nothing."""
    parts = dd.read_parquet(files, columns=columns).to_delayed()
    return sum(dask.compute(*map(dask.delayed(len), parts)))


def fit(files, columns=None):
    cv = rs.lasso("y ~ .", dd.read_parquet(files, columns=columns)).cv(folds=10, seed=1)
    return np.concatenate([cv.table["mean"], cv.select("1se").coef])


def timed(function, *args):
    start = time.perf_counter()
    function(*args)
    return time.perf_counter() - start


def compare_times(label, files, columns=None):
    """The least of two runs each of reading and of fitting."""
    runs = [[timed(job, files, columns) for job in (read, fit)] for _ in range(2)]
    reading, fitting = np.min(runs, axis=0)
    print(f"{label}: reading {reading:.2f} s, cv lasso {fitting:.2f} s, {fitting / reading:.2f} x")
    return reading, fitting


@contextmanager
def peak_memory(cluster):
    """Gives the peak resident megabytes of the largest worker and of this process."""
    groups = {
        "worker": [psutil.Process(nanny.pid) for nanny in cluster.workers.values()],
        "client": [psutil.Process()],
    }
    peaks, done = dict.fromkeys(groups, 0.0), threading.Event()

    def watch():
        while not done.wait(0.02):
            for name, processes in groups.items():
                with suppress(psutil.NoSuchProcess):
                    peaks[name] = max(peaks[name], *(p.memory_info().rss / 1e6 for p in processes))

    with ThreadPoolExecutor(1) as pool:
        pool.submit(watch)
        try:
            yield peaks
        finally:
            done.set()


def fit_despite_a_loss(cluster, files, delay):
    """Kill one of this cluster's workers part of the way through. Its nanny starts another."""
    victim = psutil.Process(next(iter(cluster.workers.values())).pid)
    timer = threading.Timer(delay, victim.kill)
    timer.start()
    try:
        return fit(files), not victim.is_running()
    finally:
        timer.cancel()


def measure(cluster, files, limit):
    """Print the figures, and return whether each target was met."""
    size, rows = sum(file.stat().st_size for file in files) / 1e6, read(files)
    ratio = size / (WORKERS * limit)
    print(f"{len(files)} files, {rows:,} rows, {size:,.0f} MB: {ratio:.1f} x the workers' memory")
    with peak_memory(cluster) as quarter:
        fit(files[: math.ceil(len(files) / 4)])
    with peak_memory(cluster) as whole:
        answer = fit(files)
    for name in whole:
        print(f"Peak {name} memory: {whole[name]:.0f} MB; on a quarter, {quarter[name]:.0f} MB")
    numeric = dd.read_parquet(files).columns.drop("site").tolist()
    plain_reading, plain_fitting = compare_times("Numbers only", files, numeric)
    reading, fitting = compare_times("With a text column", files)
    again, killed = fit_despite_a_loss(cluster, files, fitting / 2)
    print(f"With a worker killed midway, the answer differs by {np.abs(again - answer).max():.1g}")
    return {
        "files at least 4 x memory": ratio >= 4,
        "flat memory": all(whole[name] <= 1.25 * quarter[name] for name in whole),
        "at most 2 x reading, numbers only": plain_fitting <= 2 * plain_reading,
        "at most 2 x reading, with a text column": fitting <= 2 * reading,
        "same answer without a worker": killed and np.allclose(again, answer, rtol=1e-12, atol=0),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--ratio", type=float, default=4.0, help="files over the workers' memory")
    parser.add_argument("--memory", type=int, default=600, help="each worker's limit, in MB")
    parser.add_argument("--columns", type=int, default=50)
    options = parser.parse_args()
    count = math.ceil(options.ratio * WORKERS * options.memory * 1e6 / (8 * CELLS_PER_FILE))
    with tempfile.TemporaryDirectory() as folder:
        with ThreadPoolExecutor(WORKERS) as pool:
            files = list(pool.map(lambda k: write_file(folder, k, options.columns), range(count)))
        cluster = LocalCluster(
            host="127.0.0.1",
            n_workers=WORKERS,
            threads_per_worker=1,
            memory_limit=f"{options.memory}MB",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
            local_directory=folder,
            silence_logs=logging.CRITICAL,
        )
        with cluster, Client(cluster):
            targets = measure(cluster, files, options.memory)
    for target, met in targets.items():
        print(f"{'met' if met else 'MISSED':>6}  {target}")
    return not all(targets.values())


if __name__ == "__main__":
    sys.exit(main())
