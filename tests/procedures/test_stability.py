import pickle

import pandas as pd
import pytest

import rselect as rs

CARS = rs.datasets.load("mtcars")


def closest(d):
    return rs.stepwise("mpg ~ .", d, direction="forward", max_steps=1)


@pytest.mark.parametrize(("method", "size"), [("subsample", 16), ("bootstrap", 32)])
def test_frequencies_are_those_of_the_most_correlated_column(method, size):
    seen = []

    def recording(d):
        seen.append(d)
        return closest(d)

    result = rs.stability(recording, CARS, resamples=30, method=method, seed=7)
    first = rs.r_sample(32, size, replace=method == "bootstrap", seed=7)
    pd.testing.assert_frame_equal(seen[1], CARS.iloc[first])
    winners = pd.Series([d.drop(columns="mpg").corrwith(d.mpg).abs().idxmax() for d in seen[1:]])
    expected = winners.value_counts(normalize=True)
    frequency = result.table["frequency"]
    assert frequency[frequency > 0].to_dict() == pytest.approx(expected.to_dict())
    assert result.models.to_dict() == pytest.approx(expected.to_dict())
    assert result.table.query("selected").index.tolist() == ["wt"]
    assert len(frequency) == 10


def test_processes_change_nothing_and_quick_runs_are_silent(capsys):
    def forward(d):  # local, since workers cannot import this module
        return rs.stepwise("mpg ~ .", d, direction="forward", max_steps=2)

    one = rs.stability(forward, CARS, resamples=10)
    assert capsys.readouterr().err == ""
    two = rs.stability(forward, CARS, resamples=10, n_jobs=2)
    assert one.choices == pickle.loads(pickle.dumps(two)).choices


def test_only_complete_rows_are_resampled():
    gappy = CARS.assign(hp=CARS.hp.mask(CARS.cyl == 6))
    results = [rs.stability(closest, d, resamples=10) for d in (gappy, gappy.dropna())]
    assert results[0].choices == results[1].choices


def test_a_resample_that_cannot_be_fitted_is_counted_out():
    data = CARS.assign(rare=["yes"] + ["no"] * 31)
    with pytest.warns(rs.RselectWarning, match="failed on .* rare"):
        result = rs.stability(closest, data, resamples=20)
    assert 2 <= len(result.choices) < 20
    assert "failed on" in str(result.summary())


@pytest.mark.parametrize(
    ("procedure", "options", "message"),
    [
        (lambda d: closest(CARS), {}, "ignored the rows"),
        (closest, {"fraction": 1}, "leave some out"),
        (closest, {"resamples": 1}, "resamples"),
        (closest, {"method": "jackknife"}, "bootstrap"),
    ],
)
def test_bad_input_is_refused(procedure, options, message):
    with pytest.raises(rs.RselectError, match=message):
        rs.stability(procedure, CARS, **options)
