"""Times one Python peer on data that run.py has written: python peers.py FOLDER PEER.

It runs in its own process, and adelie's in its own environment, so it imports nothing of ours.
"""

import json
import os
import sys
import time
import warnings
from pathlib import Path

import numpy as np
from scipy import sparse


def best_time(run, seconds):
    """The best of as many runs as fit the time allowed, and the last result."""
    times = []
    while not times or (sum(times) < seconds and len(times) < 200):
        start = time.perf_counter()
        result = run()
        times.append(time.perf_counter() - start)
    return min(times), result


def read(folder, name, dtype=float):
    return np.fromfile(folder / name, dtype) if (folder / name).exists() else None


def standardized(x):
    mean, deviation = x.mean(axis=0), x.std(axis=0)
    deviation[deviation == 0] = 1
    z = x - mean
    z /= deviation
    return z, mean, deviation


def whiten_groups(z, width):
    """Make each group's columns orthonormal, as our group lasso's objective has them.

    Gives the matrix that takes slopes of the new columns to slopes of the old.
    """
    blocks = []
    for start in range(0, z.shape[1], width):
        group = z[:, start : start + width]
        blocks.append(np.linalg.inv(np.linalg.cholesky(group.T @ group / len(z))))
        group[:] = group @ blocks[-1].T
    return sparse.block_diag(blocks, format="csr")


def on_data_scale(intercepts, slopes, mean, deviation):
    slopes = slopes / deviation
    return np.column_stack([intercepts - slopes @ mean, slopes])


def adelie(job, x, y, lambdas, folds, weights):
    import adelie as ad

    threads = int(os.environ["OMP_NUM_THREADS"])
    groups = np.arange(0, job["p"], job["group_width"])

    def run():
        family = job["family"]
        response = np.eye(int(y.max()) + 1)[y.astype(int)] if family == "multinomial" else y
        glm = getattr(ad.glm, family)(response, weights=weights)
        if job["sparse"]:
            matrix = ad.matrix.sparse(x, n_threads=threads)
        else:
            matrix = ad.matrix.dense(x, method="naive", n_threads=threads)
        z = ad.matrix.standardize(matrix, n_threads=threads) if job["sparse"] else None
        if z is None:
            z, mean, deviation = standardized(x)
        back = whiten_groups(z, job["group_width"]) if job["group_width"] > 1 else None
        state = ad.grpnet(
            z,
            glm,
            groups=groups,
            alpha=job["l1_ratio"],
            lmda_path=lambdas,
            early_exit=False,
            progress_bar=False,
            n_threads=threads,
        )
        if len(state.lmdas) < len(lambdas):
            raise SystemExit("adelie did not finish the path")
        if job["sparse"] or family == "multinomial":
            return None
        slopes = state.betas if back is None else state.betas @ back
        return on_data_scale(state.intercepts, slopes.toarray(), mean, deviation)

    return run


def sklearn_path(job, x, y, lambdas, folds, weights):
    from sklearn.linear_model import enet_path

    def run():
        z, mean, deviation = standardized(x)
        scale = y.std()
        options = {"alphas": lambdas / scale, "l1_ratio": job["l1_ratio"]}
        slopes = enet_path(z, (y - y.mean()) / scale, **options)[1].T * scale
        return on_data_scale(y.mean(), slopes, mean, deviation)

    return run


def sklearn_cv(job, x, y, lambdas, folds, weights):
    from sklearn.linear_model import LassoCV
    from sklearn.model_selection import PredefinedSplit

    def run():
        LassoCV(alphas=lambdas, cv=PredefinedSplit(folds)).fit(standardized(x)[0], y)

    return run


def sklearn_lars(job, x, y, lambdas, folds, weights):
    from sklearn.linear_model import lars_path

    def run():
        gram = "auto" if job["n"] > job["p"] else None
        lars_path(standardized(x)[0], y - y.mean(), Gram=gram, method="lasso", max_iter=10**5)

    return run


PEERS = {
    "adelie": adelie,
    "enet_path": sklearn_path,
    "LassoCV": sklearn_cv,
    "lars_path": sklearn_lars,
}


def main(folder, peer):
    warnings.simplefilter("ignore")
    job = json.loads((folder / "job.json").read_text())
    x = read(folder, "x")
    if job["sparse"]:
        layout = (read(folder, "rows", np.int32), read(folder, "starts", np.int32))
        x = sparse.csc_matrix((x, *layout), shape=(job["n"], job["p"]))
    else:
        x = x.reshape(job["p"], job["n"]).T
    others = (read(folder, name) for name in ("y", "lambdas", "folds", "weights"))
    seconds, coef = best_time(PEERS[peer](job, x, *others), job["seconds"])
    if coef is not None:
        coef.tofile(folder / "coef")
    print(seconds)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
