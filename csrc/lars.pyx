"""Least angle regression and its relatives, followed from knot to knot.

The gradient is X'r, for the residual r. As lambda falls, the active coefficients move along the
direction w that solves G w = s, where G is the active columns' cross-product and s their signs.
A knot is where another column's gradient reaches lambda or, in the lasso, a coefficient reaches 0.

Invariant: each active column's gradient is its sign times lambda, and no other's is larger.

The methods differ only in which columns must move the way of their sign: none (least angle), those
at zero (lasso) or all (stagewise). Settling that at a knot is a non-negative least-squares problem,
whose solution also decides any tie. Stepwise always goes the whole way to least squares.

Columns sit in slots, the active ones first, so that each product is one BLAS call. `matrix` is
either the columns themselves or, if there is no `residual`, their cross-products.

Sources: Efron, Hastie, Johnstone and Tibshirani (2004), Least angle regression; Lawson and Hanson
(1974), Solving Least Squares Problems, for the non-negative step.
"""

cimport cython
from libc.math cimport copysign, fabs, sqrt

cimport blas
cimport cholesky
from cholesky cimport Cholesky
from interrupt cimport Watch, start_watch, tick

import numpy as np

cdef enum Method:
    LASSO, LAR, STAGEWISE, STEPWISE

cdef enum Block:
    FREE
    DEPENDENT  # in the span of the active columns, until one of them leaves
    REFUSED  # entered and at once left again, so it sits this step out

# Limits on a squared pivot: the share of a column that the active ones do not explain.
cdef double COLLINEAR = 1e-14  # the square of the tolerance of R's lm
cdef double SHAKY = 1e-6  # below this, cross-products leave fewer than ten digits

cdef double CANCELLED = 1e-11  # a coefficient that one step cuts to this share has reached 0


@cython.final
cdef class Homotopy:
    """Works in place on the arrays of a `State`, whose fields are described there."""

    cdef double[::1, :] matrix
    cdef double[::1] residual, gradient, beta, sign, direction
    cdef const double[::1] length
    cdef Py_ssize_t[::1] members, place
    cdef unsigned char[::1] skipped, blocked
    cdef double[::1] rate, change  # of the gradient and the residual, as lambda falls
    cdef double[::1] half  # the signs, after the first of the two triangular solves
    cdef double[::1] row, trial, by_slot
    cdef Cholesky factor
    cdef Watch watch
    cdef Method method
    cdef Py_ssize_t height, width, rank
    cdef bint has_rows, shaky
    cdef double lam, rss, noise

    def __init__(self, state, poll):
        cdef double[::1, :] lower = state.lower
        self.matrix, self.residual, self.gradient = state.matrix, state.residual, state.gradient
        self.beta, self.length, self.skipped = state.beta, state.length, state.skipped
        self.members, self.place = state.members, state.place
        self.sign, self.direction = state.sign, state.direction
        self.factor = Cholesky(&lower[0, 0], lower.shape[0], state.size)
        self.method, self.rank, self.has_rows = state.method, state.rank, self.residual is not None
        self.lam, self.rss, self.noise = state.lam, state.rss, state.noise
        self.height, self.width = self.matrix.shape[0], self.matrix.shape[1]
        self.rate, self.change, self.half, self.row, self.trial, self.by_slot = np.zeros(
            (6, max(self.height, self.width) + 1)
        )
        self.blocked = np.zeros(self.beta.shape[0], dtype=np.uint8)
        self.watch = start_watch(poll)

    cdef void swap(self, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
        """Exchange two slots."""
        cdef Py_ssize_t i
        cdef double* first = &self.matrix[0, a]
        cdef double* second = &self.matrix[0, b]
        self.members[a], self.members[b] = self.members[b], self.members[a]
        self.gradient[a], self.gradient[b] = self.gradient[b], self.gradient[a]
        for i in range(self.height):
            first[i], second[i] = second[i], first[i]
        if not self.has_rows:
            for i in range(self.width):
                self.matrix[a, i], self.matrix[b, i] = self.matrix[b, i], self.matrix[a, i]

    cdef void combine(self, const double* weights, double* out) noexcept nogil:
        """The weighted sum of the active columns; of cross-products, only the inactive rows."""
        cdef Py_ssize_t k, size = self.factor.size, first = 0 if self.has_rows else size
        for k in range(size):
            self.by_slot[self.place[k]] = weights[k]
        for k in range(first, self.height):
            out[k] = 0
        blas.gemv(
            b"N", self.height - first, size, 1, &self.matrix[0, 0] + first, self.height,
            &self.by_slot[0], 1, out + first,
        )

    cdef void cross(self, const double* column, double* out) noexcept nogil:
        """A column's products with the active ones, in the factor's order."""
        cdef Py_ssize_t k
        if self.has_rows:
            blas.gemv(
                b"T", self.height, self.factor.size, 1, &self.matrix[0, 0], self.height,
                column, 0, &self.by_slot[0],
            )
            column = &self.by_slot[0]
        for k in range(self.factor.size):
            out[k] = column[self.place[k]]

    cdef double project(self, Py_ssize_t slot) noexcept nogil:
        """Put a column's row of the factor in `row`. Returns its squared pivot; 0 if collinear."""
        cdef Py_ssize_t k, size = self.factor.size, column = self.members[slot]
        cdef double own = self.length[column] * self.length[column]
        self.cross(&self.matrix[0, slot], &self.row[0])
        cdef double pivot = cholesky.project(&self.factor, &self.row[0], own)
        if pivot < SHAKY * own and self.has_rows:
            # Form what the active columns leave of it, and project that: as accurate as QR.
            for k in range(size):
                self.trial[k] = -self.row[k]
            blas.trsv(b"T", size, self.factor.lower, self.factor.capacity, &self.trial[0])
            self.combine(&self.trial[0], &self.change[0])
            blas.axpy(self.height, 1, &self.matrix[0, slot], &self.change[0])
            self.cross(&self.change[0], &self.trial[0])
            pivot = blas.dot(self.height, &self.change[0], &self.change[0])
            pivot = cholesky.project(&self.factor, &self.trial[0], pivot)
            blas.axpy(size, 1, &self.trial[0], &self.row[0])
            self.combine(&self.direction[0], &self.change[0])
        elif pivot < SHAKY * own and fabs(pivot) > COLLINEAR * own:
            self.shaky = True
        if pivot > COLLINEAR * own:
            return pivot
        self.blocked[column], self.skipped[column] = DEPENDENT, True
        return 0

    cdef void enter(self, Py_ssize_t slot, double pivot) noexcept nogil:
        """Make active the column that was last projected."""
        cdef Py_ssize_t k = self.factor.size
        self.sign[k], self.direction[k], self.place[k] = copysign(1, self.gradient[slot]), 0, k
        self.half[k] = (self.sign[k] - blas.dot(k, &self.row[0], &self.half[0])) / sqrt(pivot)
        self.swap(slot, k)
        cholesky.append(&self.factor, &self.row[0], pivot)

    cdef void leave(self, Py_ssize_t position) noexcept nogil:
        """Make inactive the column at this position in the factor."""
        cdef Py_ssize_t k, slot = self.place[position], last = self.factor.size - 1
        self.gradient[slot] = self.sign[position] * self.lam
        self.swap(slot, last)
        cholesky.remove(&self.factor, position)
        for k in range(position, last):
            self.place[k], self.sign[k] = self.place[k + 1], self.sign[k + 1]
            self.direction[k] = self.direction[k + 1]
        for k in range(last):
            if self.place[k] == last:
                self.place[k] = slot
        for k in range(last, self.width):
            if self.blocked[self.members[k]] == DEPENDENT:
                self.blocked[self.members[k]] = FREE
        self.solve_half()

    cdef void solve_half(self) noexcept nogil:
        cdef Py_ssize_t k
        for k in range(self.factor.size):
            self.half[k] = self.sign[k]
        blas.trsv(b"N", self.factor.size, self.factor.lower, self.factor.capacity, &self.half[0])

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

    cdef double urge(self, Py_ssize_t slot) noexcept nogil:
        """How far past its bound a tied column would end if it stayed out, in rounding errors."""
        cdef double now = self.gradient[slot]
        if self.method == LAR or self.method == STEPWISE:
            return 2  # ties all enter
        return (
            copysign(1, now) * (now - self.lam * self.rate[slot])
            / (self.noise * self.length[self.members[slot]])
        )

    cdef Py_ssize_t next_tie(self) noexcept nogil:
        """The slot of the first column at the bound that may enter, or may need naming; or -1."""
        cdef Py_ssize_t slot, column, first = -1
        cdef double near = (1 - 1e-6) * self.lam
        for slot in range(self.factor.size, self.width):
            if fabs(self.gradient[slot]) < near:
                continue
            column = self.members[slot]
            if (
                not self.blocked[column]
                and self.lam - fabs(self.gradient[slot]) <= self.noise * self.length[column]
                and self.urge(slot) > (1 if self.skipped[column] else -1)
                and (first < 0 or column < self.members[first])
            ):
                first = slot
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
        for k in range(4 * self.width):  # exact arithmetic would need no limit
            slot = self.next_tie() if self.factor.size < self.rank else -1
            if slot < 0 or self.shaky:
                break
            pivot = self.project(slot)
            tick(&self.watch, 8.0 * self.height * size)
            if pivot and self.urge(slot) > 1:
                self.enter(slot, pivot)
                self.aim()
            elif pivot:
                self.blocked[self.members[slot]] = REFUSED
        return 0

    cdef double next_knot(self, Py_ssize_t* event) noexcept nogil:
        """The next lambda, as a share of this one; `event` gets the slot that causes it."""
        cdef Py_ssize_t k, slot, column
        cdef double now, end, gap, share = 0, lam = self.lam
        event[0] = -1
        if self.method == STEPWISE:
            return 0
        for slot in range(self.factor.size if self.factor.size < self.rank else self.width,
                          self.width):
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
