# Minimises a quadratic model plus the penalty over the working set.
#
# Coordinate descent is quick to find which variables are non-zero, and then crawls when columns
# are correlated. So each sweep is followed by a Newton step on the support that it has found.
#
# Invariant: between rounds, the slopes of all working variables are current.
#
# Source: Friedman, Hastie and Tibshirani (2010), Regularization paths for generalized linear
# models via coordinate descent.

cdef Py_ssize_t MOST_ROUNDS = 5000


@cython.final
cdef class Descent(Arena):
    cdef Quadratic model
    cdef Penalty penalty
    cdef Newton newton
    cdef Variables working
    cdef double* b
    cdef double* best  # work space for one block
    cdef double noise  # the rounding error to be expected in a slope

    def __init__(self, Quadratic model, Penalty penalty):
        self.model, self.penalty = model, penalty
        self.newton, self.working = Newton(model, penalty), Variables(penalty.size)
        self.b, self.best = self.doubles(penalty.size), self.doubles(penalty.size)

    cdef double violation(self) noexcept nogil:
        """The largest violation of the optimality conditions, beyond rounding error."""
        cdef Py_ssize_t v, i = 0
        cdef double worst = 0, size = 0, check = 0
        while i < self.working.count:
            v = self.working.items[i]
            worst = max(worst, self.penalty.violation(v, self.b + v, self.model.slope + v))
            size += fabs(self.b[v])
            check += self.model.slope[v]
            i += self.penalty.width[v]
        if not fabs(size + check) < INFINITY:
            return INFINITY
        self.noise = 1e-15 * size * self.model.scale
        return worst - self.noise

    cdef int minimise(self, double tolerance, bint predicted, Watch* watch) except -1 nogil:
        """Returns whether it reached the tolerance.

        Unless b is `predicted` to be near the solution, the old support moves first, so that
        variables do not enter only to leave again.
        """
        cdef Py_ssize_t _, entered
        cdef int step = CLIPPED if predicted else SHORTENED
        cdef Py_ssize_t short_steps = 0
        cdef double violation
        self.newton.support.rent *= self.newton.support.factored
        for _ in range(MOST_ROUNDS):
            violation = self.violation()
            if violation <= tolerance or violation == INFINITY:
                return violation <= tolerance
            entered = 0
            if step != SHORTENED or short_steps % 8 == 7 or (short_steps and self.penalty.has_groups):
                entered = self.sweep(tolerance, step == SHORTENED or not self.newton.support.factored)
            step = self.newton.step(
                self.working, self.b, tolerance / 2,
                0.03 if entered or step != WHOLE or self.penalty.has_groups else 0, watch,
            )
            short_steps = short_steps + 1 if step == SHORTENED else 0
            self.refresh(False)
        return False

    cdef Py_ssize_t sweep(self, double tolerance, bint everything) noexcept nogil:
        """Minimise over each block in turn, or only over the fixed ones. Counts those set free."""
        cdef Py_ssize_t v, width, entered = 0, i = 0
        cdef bint was_free, moved = False
        while i < self.working.count:
            v = self.working.items[i]
            width, was_free = self.penalty.width[v], self.penalty.is_free(v, self.b + v)
            if (everything or not was_free) and self.violates(v, tolerance):
                if moved:
                    self.model.refresh(self.working.items + i, width)
                if self.violates(v, tolerance):
                    self.update(v, self.working.items + i)
                    entered += not was_free
                    moved = True
            i += width
        if moved:
            self.refresh(True)
        return entered

    cdef inline bint violates(self, Py_ssize_t v, double tolerance) noexcept nogil:
        return self.penalty.violation(v, self.b + v, self.model.slope + v) > tolerance + self.noise

    cdef void update(self, Py_ssize_t v, const Py_ssize_t* block) noexcept nogil:
        cdef Py_ssize_t k, width = self.penalty.width[v]
        cdef double old, curvature = JITTER * self.model.scale
        for k in range(width):
            curvature += self.model.curvature(v + k)  # the trace bounds a group's curvature
        self.penalty.minimise(v, self.b + v, self.model.slope + v, curvature, self.best)
        for k in range(width):
            old, self.b[v + k] = self.b[v + k], self.best[k]
            self.best[k] -= old
        self.model.move(block, width, self.best)

    cdef void refresh(self, bint free) noexcept nogil:
        """Refresh the slopes that the coming Newton step needs, or those that the last one left."""
        cdef Py_ssize_t v, i = 0
        while i < self.working.count:
            v = self.working.items[i]
            if self.penalty.is_free(v, self.b + v) if free else not self.newton.free.has[v]:
                self.model.refresh(self.working.items + i, self.penalty.width[v])
            i += self.penalty.width[v]
