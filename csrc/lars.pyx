"""Least angle regression and its relatives, followed from knot to knot.

The gradient is X'r, for the residual r. As lambda falls, the active coefficients move along the
direction w that solves G w = s, where G is the active columns' cross-product and s their signs.
A knot is where another column's gradient reaches lambda or, in the lasso, a coefficient reaches 0.

Invariant: each active column's gradient is its sign times lambda, and no other's is larger.

The methods differ only in which columns must move the way of their sign: none (least angle), those
at zero (lasso) or all (stagewise). Settling that at a knot is a non-negative least-squares problem,
whose solution also decides any tie. Stepwise always goes the whole way to least squares.

Sources: Efron, Hastie, Johnstone and Tibshirani (2004), Least angle regression; Lawson and Hanson
(1974), Solving Least Squares Problems, for the non-negative step.
"""

cimport cython
from libc.math cimport copysign, fabs

cimport blas
from interrupt cimport Watch, start_watch, tick

import numpy as np

include "lars_active_set.pxi"

cdef enum Method:
    LASSO, LAR, STAGEWISE, STEPWISE

cdef double CANCELLED = 1e-11  # a coefficient that one step cuts to this share has reached 0


@cython.final
cdef class Homotopy(ActiveSet):
    """An active set that moves along the path."""

    cdef double[::1] residual, beta
    cdef double[::1] rate, change  # of the gradient and the residual, as lambda falls
    cdef Watch watch
    cdef Method method
    cdef Py_ssize_t rank
    cdef double rss, noise

    def __init__(self, state, poll):
        ActiveSet.__init__(self, state)
        self.residual, self.beta, self.rss = state.residual, state.beta, state.rss
        self.method, self.rank, self.noise = state.method, state.rank, state.noise
        self.rate, self.change = np.zeros(self.width + 1), np.zeros(self.height + 1)
        self.watch = start_watch(poll)

    cdef inline bint bound(self, Py_ssize_t k) noexcept nogil:
        """Whether an active column may move only the way of its sign."""
        if self.method == LASSO:
            return self.beta[self.members[self.place[k]]] == 0
        return self.method == STAGEWISE

    cdef int aim(self) except -1 nogil:
        """Find the direction and its rates, letting go of columns that would move wrongly."""
        cdef Py_ssize_t k, size, leaver
        cdef double reach, share, was
        while True:
            size, leaver, reach = self.factor.size, -1, 2
            tick(&self.watch, 8.0 * self.height * self.width)
            for k in range(size):
                self.trial[k] = self.half[k]
            blas.trsv(b"T", size, self.factor.lower, self.factor.capacity, &self.trial[0])
            for k in range(size):
                if self.sign[k] * self.trial[k] <= 0 and self.bound(k):
                    was = fabs(self.direction[k])
                    share = was / (was + fabs(self.trial[k])) if was else 0
                    if share < reach:
                        leaver, reach = k, share
            if leaver < 0:
                break
            for k in range(size):
                self.direction[k] += reach * (self.trial[k] - self.direction[k])
            if reach == 0:
                self.blocked[self.members[self.place[leaver]]] = REFUSED
            self.leave(leaver)
        for k in range(size):
            self.direction[k] = self.trial[k]
        self.combine(&self.direction[0], &self.change[0] if self.has_rows else &self.rate[0])
        if self.has_rows and size < self.width:
            blas.gemv(
                b"T", self.height, self.width - size, 1, &self.matrix[0, size], self.height,
                &self.change[0], 0, &self.rate[size],
            )
        return 0

    cdef Py_ssize_t next_tie(self) noexcept nogil:
        """The slot of the first column that is at the bound and would pass it; -1 if none is.

        One that would only stay on the bound is tested for collinearity, so that it can be named.
        """
        cdef Py_ssize_t slot, column, first = -1
        cdef double now, noise, excess, near = (1 - 1e-6) * self.lam
        for slot in range(self.factor.size, self.width):
            now = self.gradient[slot]
            if fabs(now) < near:
                continue
            column = self.members[slot]
            noise = self.noise * self.length[column]
            if self.blocked[column] or self.lam - fabs(now) > noise:
                continue
            excess = copysign(1, now) * (now - self.lam * self.rate[slot])
            if excess > noise or self.method == LAR or self.method == STEPWISE:
                first = slot if first < 0 or column < self.members[first] else first
            elif excess > -noise and not self.skipped[column]:
                self.project(slot)
        return first

    cdef int settle(self) except -1 nogil:
        """Decide which columns are active in the step that starts at this knot."""
        cdef Py_ssize_t k, slot, size = self.factor.size
        cdef double pivot
        for k in range(size - 1, -1, -1):
            if self.method == LASSO and self.bound(k):
                self.leave(k)
            elif self.method == STEPWISE:
                self.sign[k] = self.half[k] = self.direction[k] = 0
        if self.factor.size < size:
            self.aim()
        for _ in range(4 * self.width):  # exact arithmetic would need no limit
            slot = self.next_tie() if self.factor.size < self.rank else -1
            if slot < 0 or self.shaky:
                break
            pivot = self.project(slot)
            tick(&self.watch, 8.0 * self.height * size)
            if pivot:
                self.enter(slot, pivot)
                self.aim()
        return 0

    cdef double next_knot(self, Py_ssize_t* event) noexcept nogil:
        """The next lambda, as a share of this one; `event` gets the slot that causes it."""
        cdef Py_ssize_t k, slot, column
        cdef double now, end, gap, share = 0, lam = self.lam
        event[0] = -1
        if self.method == STEPWISE:
            return 0
        for slot in range(self.factor.size, self.width if self.factor.size < self.rank else 0):
            now = self.gradient[slot]
            end = now - lam * self.rate[slot]  # its gradient, were lambda to fall to 0
            gap, end = lam - now * copysign(1, end), fabs(end)
            if end > share * (end + gap):
                column = self.members[slot]
                if end > self.noise * self.length[column] and not self.blocked[column]:
                    share, event[0] = end / (end + max(gap, 0)), slot
        for k in range(self.factor.size if self.method == LASSO else 0):
            column = self.members[self.place[k]]
            now = self.sign[k] * self.beta[column]
            end = -(now + lam * self.sign[k] * self.direction[k])
            if end * self.length[column] > self.noise and end > share * (end + now):
                share, event[0] = end / (end + now), self.place[k]
        return share

    cdef void move(self) noexcept nogil:
        """Go to the next knot."""
        cdef Py_ssize_t k, column, event, size = self.factor.size
        cdef double was, lam = self.lam * self.next_knot(&event), fall = self.lam - lam
        for k in range(size):
            column = self.members[self.place[k]]
            was = self.beta[column]
            self.beta[column] += fall * self.direction[k]
            if self.method == LASSO and (
                self.place[k] == event or self.sign[k] * self.beta[column] <= CANCELLED * fabs(was)
            ):
                self.beta[column] = 0
            if not self.has_rows and fabs(self.direction[k]) * self.length[column]**2 > 1 / SHAKY:
                self.shaky = True
        for k in range(size, self.width):
            self.gradient[k] -= fall * self.rate[k]
            if self.blocked[self.members[k]] == REFUSED:
                self.blocked[self.members[k]] = FREE
        if event >= size:
            self.gradient[event] = copysign(lam, self.gradient[event])
        if self.has_rows:
            blas.axpy(self.height, -fall, &self.change[0], &self.residual[0])
            self.rss = blas.dot(self.height, &self.residual[0], &self.residual[0])
        else:
            self.rss -= fall * blas.dot(size, &self.half[0], &self.half[0]) * (self.lam + lam)
        self.lam = self.steepest() if self.method == STEPWISE else lam

    cdef double steepest(self) noexcept nogil:
        """The largest gradient of a column that could enter."""
        cdef Py_ssize_t slot, column
        cdef double size, largest = 0
        for slot in range(self.factor.size, self.width):
            size, column = fabs(self.gradient[slot]), self.members[slot]
            if size > largest and size > self.noise * self.length[column]:
                largest = largest if self.blocked[column] else size
        return largest if self.factor.size < self.rank else 0

    cdef int span(self) except -1 nogil:
        """Extend the active columns to a basis, so that each of the others is named collinear."""
        cdef Py_ssize_t slot
        cdef double pivot
        for slot in range(self.factor.size, self.width):
            pivot = self.project(slot)
            if pivot:
                self.enter(slot, pivot)
            tick(&self.watch, 8.0 * self.height * self.width)
        return 0


def advance(
    state, const Py_ssize_t[::1] columns, double[:, ::1] betas, double[::1] lambdas,
    double[::1] rss, double[:, ::1] residuals, poll,
):
    """Move `state` on until lambda is 0 or `lambdas` is full, recording each knot that it reaches.

    `betas` gets the coefficients of `columns`; `residuals` may be None. Returns the number of
    steps, or -1 if cross-products proved too ill-conditioned.
    """
    cdef Homotopy path = Homotopy(state, poll)
    cdef Py_ssize_t j, steps = 0
    cdef bint tall = state.tall
    with nogil:
        path.solve_half()
        path.aim()
        while steps < lambdas.shape[0] and path.lam > 0 and not path.shaky:
            path.settle()
            path.move()
            lambdas[steps], rss[steps] = path.lam, path.rss
            for j in range(columns.shape[0]):
                betas[steps, j] = path.beta[columns[j]]
            for j in range(0 if residuals is None else path.height):
                residuals[steps, j] = path.residual[j]
            steps += 1
        if tall and path.lam == 0:
            path.span()
    state.size, state.lam, state.rss = path.factor.size, path.lam, path.rss
    return -1 if path.shaky else steps
