"""A large X is borrowed. After an edit, each answer is refused or is as it would have been."""

import pickle
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose

import rselect as rs
from rselect.design import arrays, design

METHODS = {
    "lasso": rs.lasso,
    "relaxed": partial(rs.lasso, relax=True),
    "ridge": rs.ridge,
    "net": rs.elastic_net,
    "lars": rs.lars,
    "pcr": rs.pcr,
    "pls": rs.pls,
    "subsets": partial(rs.subsets, max_size=3),
    "logistic net": lambda x, y: rs.elastic_net(x, y > 0, family="binomial", n_lambdas=8),
}

USES = {
    "coef": lambda path: path.coef,
    "table": lambda path: path.table[["df", "deviance"]],
    "summary": lambda path: [len(str(path.summary()))],
    "criterion": lambda path: path.criterion("bic"),
    "cp": lambda path: path.criterion("cp"),
    "loo": lambda path: path.criterion("loo"),
    "row": lambda path: [*path[2].coef, path[2].df],
    "lam": lambda path: path.at(lam=0.123).coef,
    "size": lambda path: path.at(size=2).coef,
    "fitted": lambda path: path[2].fitted,
    "refit": lambda path: path[1].refit().table,
    "cv": lambda path: path.cv(3).table["mean"],
    "pickled": lambda path: pickle.loads(pickle.dumps(path))[2].fitted,
}


@pytest.fixture(autouse=True)
def borrow_everything(monkeypatch):
    monkeypatch.setattr(arrays, "LARGEST_COPY", 0)


def data(n, p):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(n, p))
    return x, x[:, 0] + x[:, 1] + rng.normal(size=n)


@pytest.mark.filterwarnings("ignore::rselect.RselectWarning")
@pytest.mark.parametrize("shape", [(60, 5), (20, 24)])
@pytest.mark.parametrize("method", METHODS)
def test_an_edit_never_changes_an_answer(method, shape):
    for name, use in USES.items():
        x, y = data(*shape)
        try:
            expected = use(METHODS[method](x.copy(), y))
        except rs.RselectError:
            continue  # this method has no such answer
        path = METHODS[method](x, y)
        x[::2] *= -3
        for _ in range(2):  # a refusal must not be forgotten
            try:
                assert_allclose(use(path), expected, rtol=1e-9, atol=1e-12, err_msg=name)
            except rs.RselectError as error:
                assert "changed since" in str(error), name


def test_x_is_checked_only_when_it_is_read(monkeypatch):
    path, passes, fingerprint = rs.lasso(*data(60, 5)), [], design.fingerprint
    monkeypatch.setattr(design, "fingerprint", lambda x: passes.append(x) or fingerprint(x))
    for name in "coef", "table", "summary", "criterion", "row":
        USES[name](path)
    assert len(passes) == 0
    path.cv().select().summary()
    assert len(passes) == 1
