import pickle
from itertools import pairwise

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import rselect as rs
from rselect.dask import folds

FORMULA = "y ~ a + big + word + kind * b + flag"
PATHS = ["lasso", "ridge", "elastic_net", "lars", "subsets", "pcr", "pls"]


def make_frame(n=400):
    """Levels come in runs, so that each partition lacks some; "gone" has no complete row."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(n, 3)), columns=["a", "b", "c"])
    frame["big"] = 1e7 + random.normal(size=n)
    frame["word"] = np.repeat(["pear", "Apple", "fig", "zest"], n // 4)
    frame["kind"] = pd.Categorical(random.choice(["u", "v"], n), categories=["v", "none", "u"])
    frame["k"] = np.arange(n) * 3 // n + random.integers(2, size=n)
    frame["flag"] = random.random(n) < 0.3
    frame["w"] = random.integers(4, size=n)
    frame["y"] = frame.a + frame.big - 1e7 + (frame.word == "fig") + random.normal(size=n)
    frame.loc[[3, 250], "a"] = frame.loc[120:139, "y"] = np.nan
    frame.loc[7, "word"] = None
    return frame


FRAME = make_frame()


def partitioned(frame, edges=(0, 0, 1, 120, 140, 140, 290, 400)):
    """Empty partitions, one of one row, and one with no complete row."""
    parts = [frame.iloc[start:stop] for start, stop in pairwise(edges)]
    return dd.from_map(lambda k: parts[k], range(len(parts)), meta=frame[:0])


DATA = partitioned(FRAME)


@pytest.fixture(autouse=True)
def _one_thread(request):
    with dask.config.set({} if "client" in request.fixturenames else {"scheduler": "sync"}):
        yield


@pytest.fixture(scope="module")
def client():
    from distributed import Client, LocalCluster

    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    http = {"scheduler_kwargs": {"dashboard_address": "127.0.0.1:0", "dashboard": False}}
    with LocalCluster(host="127.0.0.1", **options, **http) as cluster, Client(cluster) as client:
        yield client


def assert_same_coef(ours, expected):
    assert list(ours.coef.axes[-1]) == list(expected.coef.axes[-1])
    assert_allclose(ours.coef, expected.coef, rtol=1e-6, atol=1e-7)


def assert_same_cv(ours, expected):
    assert_allclose(ours.table[["mean", "se"]], expected.table[["mean", "se"]], rtol=1e-6)


@pytest.mark.parametrize("method", PATHS)
def test_paths_on_a_cluster(client, tmp_path, method):
    DATA.to_parquet(tmp_path, compute_kwargs={"scheduler": "sync"})
    data = dd.read_parquet(tmp_path)
    ours, expected = (getattr(rs, method)(FORMULA, d, weights="w") for d in (data, data.compute()))
    assert_same_coef(ours, expected)
    assert_allclose(ours.criterion("bic"), expected.criterion("bic"))
    assert_same_cv(ours.cv(folds=5, seed=3), expected.cv(folds=5, seed=3))
    assert "23 dropped" in str(ours.summary())


@pytest.mark.parametrize("method", ["lm", "stepwise"])
def test_fits_on_a_cluster(client, method):
    data = dd.from_pandas(FRAME, npartitions=7)
    ours, expected = (getattr(rs, method)(FORMULA, d, weights="w") for d in (data, FRAME))
    assert_allclose(ours.table, expected.table, rtol=1e-6)
    assert_allclose(ours.drop1(), expected.drop1(), rtol=1e-6)
    assert_allclose(ours.predict(data).compute(), expected.predict(FRAME), atol=1e-7)
    assert "(Intercept)" in str(ours.summary())


@pytest.mark.parametrize(
    "formula",
    [
        "y ~ . - w",
        "y ~ a + word - 1 + offset(2 * b)",
        "scale(y) ~ scale(big) + poly(a, 3) + I(b - mean(b)) + I(c / max(c))",
        "y ~ poly(scale(b), c, degree = 2) + poly(k, 3) + poly(a, 2, raw = TRUE)",
        "y ~ factor(k) + relevel(factor(word), ref = 'zest') + C(kind, contr.sum)",
        "y ~ interaction(k, word, drop = TRUE) + as.numeric(kind) + as.numeric(flag)",
        "y ~ cut(b, 3) + cut(c, c(-9, -8, 0, 9)) + ifelse(a > mean(a, na.rm = TRUE), 'hi', 'lo')",
        "y ~ ns(b, knots = c(-1, 1)) + bs(c) + ordered(k) + twice(a)",
        "y ~ a + b + I(a + b) + poly(c + 9, 4, raw = TRUE)",
    ],
)
def test_formulas_learn_from_all_partitions(formula):
    ours, expected = (rs.lm(formula, d, context={"twice": lambda v: 2 * v}) for d in (DATA, FRAME))
    assert_same_coef(ours, expected)
    assert ours.nobs == expected.nobs
    assert_allclose(ours.predict(FRAME[8:20]), expected.predict(FRAME[8:20]), atol=1e-6)


def test_level_of_only_incomplete_rows_is_dropped():
    frame = FRAME.assign(word=FRAME.word.where(FRAME.y.notna(), "Aardvark"))
    assert_same_coef(rs.lars(FORMULA, partitioned(frame)), rs.lars(FORMULA, frame))


def test_unknown_categories_and_dates():
    frame = FRAME.assign(day=pd.Timestamp("2020-01-01") + pd.to_timedelta(FRAME.index, "D"))
    frame.loc[399, "day"] += pd.Timedelta("1h")
    data = partitioned(frame).astype({"word": "category"})
    assert_same_coef(rs.lars("y ~ word + day", data), rs.lars("y ~ word + day", data.compute()))


@pytest.mark.filterwarnings("ignore::rselect.RselectWarning")
@pytest.mark.parametrize("formula", ["y ~ poly(c + 9, 5, raw = TRUE)", "y ~ big + a + b - 1"])
def test_ill_conditioned_folds(formula):
    assert_same_cv(rs.lars(formula, DATA).cv(3), rs.lars(formula, FRAME).cv(3))


@pytest.mark.parametrize(
    ("given", "options"),
    [("k", {}), (DATA["k"], {}), (FRAME["k"].to_numpy(), {}), (3, {"metric": "mae", "repeats": 2})],
)
def test_other_folds(given, options):
    same = given if isinstance(given, int) else FRAME["k"]
    ours, expected = rs.pls("y ~ a + b + c", DATA), rs.pls("y ~ a + b + c", FRAME)
    assert_same_cv(ours.cv(given, **options), expected.cv(same, **options))


def counted(frame):
    reads = []

    def read(start):
        reads.append(start)
        return frame[start : start + 100]

    return dd.from_map(read, range(0, len(frame), 100), meta=frame[:0]), reads


@pytest.mark.parametrize(("count", "passes"), [(10, 1), (5, 1), (3, 2)])
def test_large_data_is_read_once(monkeypatch, count, passes):
    monkeypatch.setattr(folds, "R_FOLDS_UP_TO", 0)
    frame = FRAME.dropna().reset_index()
    data, reads = counted(frame)
    cv = rs.pls("y ~ a + b + big", data).cv(count, seed=4)
    assert len(reads) == 4 * passes

    [round_] = cv.plan
    pieces = round_.groups.source.reduce(
        lambda p, label: [label(p)], list.__add__, round_.groups.labeller
    )
    labels = np.concatenate(pieces)
    assert np.ptp(np.bincount(labels)) <= 8
    expected = rs.pls("y ~ a + b + big", frame)
    assert_same_cv(cv, expected.cv(labels))
    assert_same_cv(cv.path.cv(count, seed=4, metric="mae"), expected.cv(labels, metric="mae"))
    assert (cv.path.cv(count, seed=5).mean != cv.mean).all()


def test_predict_is_lazy_and_evaluate_agrees():
    data, reads = counted(FRAME)
    path = rs.lars(FORMULA, FRAME)
    lazy = path[-1].predict(data)
    assert isinstance(lazy, dd.Series)
    assert reads == []
    pd.testing.assert_series_equal(lazy.compute(), path[-1].predict(FRAME))
    pd.testing.assert_frame_equal(path.predict(DATA).compute(), path.predict(FRAME))
    pd.testing.assert_frame_equal(path.evaluate(DATA), path.evaluate(FRAME))
    pd.testing.assert_series_equal(path[2].evaluate(new=DATA), path[2].evaluate(FRAME))


def test_changed_data_is_noticed():
    frame = FRAME.copy()
    path = rs.lars("y ~ a + b", counted(frame)[0])
    frame.loc[0, "b"] += 1
    with pytest.raises(rs.RselectError, match="has changed"):
        path.cv()


def test_results_pickle():
    data = dd.from_pandas(pd.concat([FRAME] * 20, ignore_index=True), npartitions=2)
    cv = pickle.loads(pickle.dumps(rs.lars(FORMULA, data).cv(3)))
    sent = pickle.dumps(cv.select())
    assert len(sent) < 20_000
    assert_allclose(pickle.loads(sent).predict(FRAME), cv.select().predict(FRAME))


@pytest.mark.parametrize(
    ("words", "act"),
    [
        (r"ns\(b, df = 4\) needs all", lambda: rs.lars("y ~ ns(b, df = 4)", DATA)),
        (r"median\(b\) needs all", lambda: rs.lars("y ~ I(b > median(b))", DATA)),
        (r"mean\(b, 0.1\) needs all", lambda: rs.lars("y ~ I(b - mean(b, .1))", DATA)),
        ("needs all", lambda: rs.lm("y ~ f(b)", DATA, context={"f": lambda v: v - np.nanmean(v)})),
        (r"f\(b\) needs all", lambda: rs.lars("y ~ I(b - f(b))", DATA, context={"f": np.mean})),
        ("highest degree", lambda: rs.lars("y ~ poly(b, 13)", DATA)),
        ("'binomial' needs the rows", lambda: rs.lasso("flag ~ a + b", DATA, family="binomial")),
        ("needs a formula", lambda: rs.lars(DATA[["a", "b"]], DATA["y"])),
        ("weights must be a column", lambda: rs.lars("y ~ a", DATA, weights=FRAME["w"])),
        ("Did you mean 'word'", lambda: rs.lars("y ~ wrod", DATA)),
        ("not numeric", lambda: rs.lars("word ~ a", DATA)),
        ("only the level", lambda: rs.lars("y ~ word", DATA[DATA["word"] == "fig"])),
        ("no rows", lambda: rs.lars("y ~ a + word", DATA[DATA["a"] > 99])),
        ("lacks a value of y", lambda: rs.lars("y ~ b", DATA[DATA["y"].isna()])),
        ("is constant", lambda: rs.lars("y ~ b", DATA.assign(y=0.1))),
        ("stays lazy", lambda: rs.lars("y ~ b", DATA)[1].fitted),
        ("'loo' needs", lambda: rs.lars("y ~ b", DATA).cv("loo")),
        ("stratify= needs", lambda: rs.lars("y ~ b", DATA).cv(stratify=True)),
    ],
)
def test_refusals(words, act):
    with pytest.raises(rs.RselectError, match=words):
        act()


@pytest.mark.parametrize("response", ["flag", "kind", "k"])
def test_every_partition_of_classes_has_the_declared_dtype(response):
    path = rs.lasso(f"{response} ~ a + b", FRAME, family="multinomial", lambdas=[1e-3, 1e-4])
    for model in (path, path[1]):
        lazy = model.predict(DATA, "class")
        for part in dask.compute(*lazy.to_delayed()):
            assert np.all(part.dtypes == lazy.dtypes)
    classes = lazy.compute()
    assert classes.isna().equals(FRAME["a"].isna())
    assert classes.dropna().tolist() == path[1].predict(FRAME).dropna().idxmax(axis=1).tolist()
