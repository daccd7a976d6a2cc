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
    cdef Py_ssize_t* stale  # work space for a list of variables
    cdef double* violations  # by place in the working set
    cdef double worst_free  # the largest of them among the last Newton step's variables
    cdef double noise  # the rounding error to be expected in a slope
    cdef double carried  # the share of earlier solves' work that counts towards buying a factor

    def __init__(self, Quadratic model, Penalty penalty):
        self.model, self.penalty = model, penalty
        self.newton, self.working = Newton(model, penalty), Variables(penalty.size)
        self.b, self.best = self.doubles(penalty.size), self.doubles(penalty.size)
        self.violations, self.stale = self.doubles(penalty.size), self.indices(penalty.size)

    cdef double violation(self) noexcept nogil:
        """The largest violation of the optimality conditions, beyond rounding error."""
        cdef Py_ssize_t v, i = 0
        cdef double each, worst = 0, worst_free = 0, size = 0, check = 0
        cdef const double* slope = self.model.slope
        while i < self.working.count:
            v = self.working.items[i]
            each = self.violations[i] = self.penalty.violation(v, self.b + v, slope + v)
            worst = max(worst, each)
            worst_free = max(worst_free, each * self.newton.free.has[v])
            size += fabs(self.b[v])
            check += slope[v]
            i += self.penalty.stride(v)
        if not fabs(size + check) < INFINITY:
            return INFINITY
        self.noise, self.worst_free = 1e-15 * size * self.model.scale, worst_free
        return worst - self.noise

    cdef int minimise(self, double tolerance, Watch* watch) except -1 nogil:
        """Returns whether it reached the tolerance."""
        cdef Py_ssize_t _, entered, short_steps = 0
        cdef int step = CLIPPED
        cdef double violation
        cdef bint everything
        self.newton.support.rent *= 1 if self.newton.support.factored else self.carried
        for _ in range(MOST_ROUNDS):
            violation = self.violation()
            if violation <= tolerance or violation == INFINITY:
                return violation <= tolerance
            # With a factor, the Newton step moves the support better than descent could. And a
            # variable waits until it is further from its optimum than all of those, so that it
            # does not enter only to leave again.
            everything = short_steps % (2 if self.penalty.has_groups else 16) == 0 < short_steps
            everything |= not self.newton.support.factored and self.penalty.has_kinks
            entered = self.sweep(
                max(tolerance + self.noise, 0 if everything else self.worst_free), everything
            )
            step = self.newton.step(
                self.working, self.b, tolerance / 2,
                0.03 if entered or step != WHOLE or self.penalty.has_groups else 0, watch,
            )
            short_steps = short_steps + 1 if step == SHORTENED else 0
            self.refresh(False)
        return False

    cdef Py_ssize_t sweep(self, double least, bint everything) noexcept nogil:
        """Minimise over each block, or each fixed one, whose violation is above `least`.

        Returns how many it has set free.
        """
        cdef Py_ssize_t v, width, entered = 0, i = 0
        cdef bint was_free, moved = False
        while i < self.working.count:
            v = self.working.items[i]
            width = self.penalty.stride(v)
            if self.violations[i] > least:
                was_free = self.penalty.is_free(v, self.b + v)
                if everything or not was_free:
                    if moved:
                        self.model.refresh(self.working.items + i, width)
                    if self.penalty.violation(v, self.b + v, self.model.slope + v) > least:
                        self.update(v, self.working.items + i)
                        entered += not was_free
                        moved = True
            i += width
        if moved:
            self.refresh(True)
        return entered

    cdef void update(self, Py_ssize_t v, const Py_ssize_t* block) noexcept nogil:
        cdef Py_ssize_t k, width = self.penalty.stride(v)
        cdef double old, curvature = 0
        for k in range(width):
            curvature += self.model.curvature(v + k)  # the trace bounds a group's curvature
        if width > 1 and length(self.b + v, width) == 0:  # it will move along its slope
            self.model.multiply(block, width, self.model.slope + v, self.best)
            curvature = block_dot(self.model.slope + v, self.best, width)
            curvature /= block_dot(self.model.slope + v, self.model.slope + v, width)
        curvature += self.model.jitter
        self.penalty.minimise(v, self.b + v, self.model.slope + v, curvature, self.best)
        for k in range(width):
            old, self.b[v + k] = self.b[v + k], self.best[k]
            self.best[k] -= old
        self.model.move(block, width, self.best)

    cdef void refresh(self, bint free) noexcept nogil:
        """Refresh the slopes that the coming Newton step needs, or those that the last one left."""
        cdef Py_ssize_t i, v, first, count = 0
        for i in range(self.working.count if self.model.is_lazy else 0):
            v = self.stale[count] = self.working.items[i]
            first = self.penalty.first[v] if self.penalty.has_groups else v
            if free:
                count += self.penalty.is_free(first, self.b + first)
            else:
                count += not self.newton.free.has[v]
        self.model.refresh(self.stale, count)
