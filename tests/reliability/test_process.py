"""The package as a guest in the user's process: signals, threads, memory and global state."""

import _thread
import gc
import subprocess
import sys
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest
from numpy.testing import assert_allclose
from threadpoolctl import threadpool_info

import rselect as rs


def data(n, p):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(n, p)) + rng.normal(size=(n, 1))
    return x, x[:, 0] + rng.normal(size=n)


def blas_threads():
    return {library["filepath"]: library["num_threads"] for library in threadpool_info()}


#: Each would run for minutes.
LONG_CALLS = {
    "path": lambda: rs.elastic_net(*data(900, 2500), lambdas=np.geomspace(1, 1e-3, 20_000)),
    "folds": lambda: rs.lasso(*data(200, 3000)).cv(folds=50, repeats=500),
    "subsets": lambda: rs.subsets(*data(100, 64)),
    "resamples": lambda: rs.lars(*data(40, 5)).cv(folds=40, repeats=1000),
}


@pytest.mark.parametrize("name", LONG_CALLS)
def test_ctrl_c_stops_a_long_call_and_leaves_all_usable(name):
    before = rs.lasso(*data(20_000, 30)).cv().table
    threads, timer = blas_threads(), threading.Timer(0.7, _thread.interrupt_main)
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            LONG_CALLS[name]()
    finally:
        timer.cancel()
    while any(thread.name.startswith("rselect") for thread in threading.enumerate()):
        time.sleep(0.01)  # the workers must stop too
    assert blas_threads() == threads
    assert rs.lasso(*data(20_000, 30)).cv().table.equals(before)


def test_concurrent_fits_agree_with_serial_ones():
    tall, wide = data(20_000, 25), data(80, 2000)
    jobs = [
        lambda: rs.lasso(*tall).cv().table["mean"],
        lambda: rs.lasso(*wide).cv(folds=3).table["mean"],
        lambda: rs.lasso(tall[0], tall[1] > 0, family="binomial").coef,
        lambda: rs.lars(*wide).coef,
        lambda: rs.subsets(*tall).table["deviance"],
        lambda: rs.stepwise(*tall).coef,
    ]
    serial, threads = [job() for job in jobs], blas_threads()
    with ThreadPoolExecutor(6) as pool:
        for got, want in zip(pool.map(lambda job: job(), jobs * 3), serial * 3, strict=True):
            assert_allclose(got, want, rtol=1e-9, atol=1e-12)
    assert blas_threads() == threads


@pytest.mark.resources
def test_many_fits_leak_no_memory():
    (x, y), wide = data(30, 6), data(12, 20)
    jobs = [
        lambda: rs.lasso(x, y),
        lambda: rs.elastic_net(*wide, n_lambdas=5),
        lambda: rs.lasso(x, y > 0, family="binomial", n_lambdas=5),
        lambda: rs.lars(x, y),
        lambda: rs.subsets(x, y),
    ]

    def resident_after(rounds):
        for job in jobs * rounds:
            job()
        gc.collect()
        return psutil.Process().memory_info().rss

    start = resident_after(200)
    assert resident_after(2000) - start < 2e6


def test_global_state_is_left_alone():
    import matplotlib

    cars = rs.datasets.load("mtcars")

    def use():
        rs.lasso("mpg ~ .", cars).cv().select().summary().to_html()
        rs.stepwise("am ~ wt + drat", cars, family="binomial").summary()
        rs.stability(lambda rows: rs.stepwise("mpg ~ wt + hp", rows), cars)

    def state():
        generator = np.random.get_state()[1].tobytes()  # noqa: NPY002
        return generator, list(warnings.filters), np.geterr(), dict(matplotlib.rcParams)

    use()  # statsmodels adds warning filters when it is imported
    before = state()
    use()
    assert state() == before


def test_editing_small_data_changes_nothing():
    x, y = data(50, 4)
    weights, factor = np.ones(50), np.ones(4)
    path = rs.lasso(x, y, weights=weights, penalty_factor=factor)
    expected = rs.lasso(x.copy(), y.copy())
    x[:], y[:], weights[:5], factor[0] = 0, 0, 9, 9
    assert_allclose(path.cv().table, expected.cv().table)
    assert_allclose(path.at(lam=0.1).fitted, expected.at(lam=0.1).fitted)


@pytest.mark.parametrize(
    "edit",
    [
        lambda x: x.__setitem__((7, 3), np.nextafter(x[7, 3], 9)),
        lambda x: np.negative(x[:, 0], out=x[:, 0]),
        lambda x: x.__setitem__([0, 8], x[[8, 0]]),
    ],
)
def test_editing_borrowed_data_is_noticed(edit):
    x, y = data(40_000, 8)
    path = rs.lasso(x, y)
    fit = path[10]
    edit(x)
    for use in path.cv, lambda: fit.fitted, fit.refit, lambda: path.at(lam=0.1):
        with pytest.raises(rs.RselectError, match="changed since"):
            use()


def run_python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)


@pytest.mark.resources
@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
@pytest.mark.parametrize(
    "wait", ["thread_map(time.sleep, [20], 1e12)", "interruptible(lambda: time.sleep(20), 1e12)"]
)
def test_a_real_signal_ends_the_wait_for_threads(wait):
    code = f"""
import os, signal, threading, time
from rselect.parallel import interruptible, thread_map
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.siginterrupt(signal.SIGINT, False)  # as importing Polars does
threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
began = time.monotonic()
try:
    {wait}
except KeyboardInterrupt:
    print(time.monotonic() - began, flush=True)
    os._exit(0)
"""
    assert float(run_python(code).stdout) < 1.5


def test_import_is_light():
    loaded = run_python("import rselect, sys; print(*sys.modules)").stdout.split()
    heavy = {"statsmodels", "matplotlib", "sklearn", "dask", "joblib", "tqdm", "scipy.stats"}
    assert not heavy & set(loaded)


@pytest.mark.resources
@pytest.mark.skipif(sys.platform != "linux", reason="RLIMIT_AS is enforced only on Linux")
def test_too_large_a_request_is_refused_under_a_memory_cap():
    code = """
import resource, numpy as np, psutil, rselect as rs
from scipy import sparse
rng = np.random.default_rng(0)
x = sparse.random_array((60_000, 10_000), density=1e-4, format="csc", random_state=rng)
y, cars = np.arange(60_000), rs.datasets.load("mtcars")
calls = [
    lambda: rs.lm(x, y),
    lambda: rs.stepwise(x, y),
    lambda: rs.lars(x, y),
    lambda: rs.pcr(x, y),
    lambda: rs.ridge(np.broadcast_to(1.0, (60_000, 10_000)), y),
    lambda: rs.lasso(x[:, :50], y % 100, family="multinomial"),  # runs out inside the kernel
    lambda: rs.model_matrix("~ poly(y, 50):factor(y %% 100)", {"y": y}),
    lambda: rs.r_sample(10**9, seed=1),
]
rs.lasso(rng.normal(size=(60_000, 50)), y)  # BLAS takes its buffers
cap = psutil.Process().memory_info().vms + 300 * 2**20
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
for call in calls:
    try:
        call()
    except rs.RselectError as error:
        print(error)
print(rs.lm("mpg ~ wt", cars).nobs)
"""
    *refusals, rows = run_python(code).stdout.splitlines()
    assert ["more memory than is free" in refusal for refusal in refusals] == [True] * 8
    assert rows == "32"
