# The path: solves one lambda after another, each starting from the last.
#
# Only a working set of variables is solved for. The others are then screened: any that could be
# non-zero joins, and the solve is repeated until none does.
#
# Invariant: a solution is recorded only if every variable meets the optimality conditions.
#
# Source: Tibshirani and others (2012), Strong rules for discarding predictors in lasso-type
# problems.

@cython.final
cdef class Solver(ProximalNewton):
    cdef double* entry  # a variable cannot enter with a slope under lambda times this
    cdef double* earlier  # the solution before the last, and its lambda
    cdef double earlier_lam
    cdef double* change  # work space for a new point
    cdef double floor  # the loss of a perfect fit
    cdef double null  # how far above that the first point is

    def __init__(self, Loss loss, Penalty penalty, const double[::1] start, double excess, poll):
        """Begin at `start`, where the loss is `excess` above that of a perfect fit."""
        cdef Py_ssize_t v, first, size = penalty.size
        ProximalNewton.__init__(self, loss, penalty, poll)
        self.entry, self.earlier = self.doubles(size), self.doubles(size)
        self.change = self.doubles(size)
        with nogil:
            for v in range(size):
                first = penalty.first[v]
                # A group's slope cannot pass l1 in length unless one of its own passes this.
                self.entry[v] = penalty.l1[v] / sqrt(penalty.width[first])
                if penalty.is_excluded(v):
                    self.entry[v] = INFINITY
                elif start[v] != 0 or self.is_unpenalized(v):
                    self.b[v] = start[v]
                    self.admit(first)
            self.evaluate()
        self.null, self.floor = excess, 0 if loss.is_quadratic else loss.value(self.b) - excess

    cdef inline bint is_unpenalized(self, Py_ssize_t v) noexcept nogil:
        return self.penalty.l1[v] == 0 and self.penalty.l2[v] == 0

    def steepest(self, const double[::1] multiplier):
        """The largest length of a block's slope times its multiplier."""
        cdef Screen screen = self.loss.screen
        cdef const double* slope = self.loss.model.slope if screen is None else screen.bound
        cdef Py_ssize_t v, k, width
        cdef double best = 0
        with nogil:
            if screen is not None:
                screen.follow()
                screen.tighten()
            for v in range(self.penalty.size):
                width = self.penalty.width[v]  # 0 past a block's first variable
                if width == 0 or self.penalty.is_excluded(v):
                    continue
                if screen is not None and length(slope + v, width) * multiplier[v] > best:
                    for k in range(v, v + width):
                        screen.slope(k)
                best = max(best, length(slope + v, width) * multiplier[v])
        return best

    def fit_unpenalized(self):
        """Solve for the unpenalized variables alone. Returns whether that converged."""
        cdef bint converged
        self.penalty.lam = 0
        with nogil:
            converged = self.solve_working_set()
        return converged

    def path(self, const double[::1] lambdas, double start, ending):
        """Solve at each lambda, given that the present point is the solution at `start`.

        Returns the variables that were ever non-zero, their values at each lambda, each loss
        above that of a perfect fit, and whether all converged.
        """
        cdef Py_ssize_t count = lambdas.shape[0], done = 0
        cdef Record record = Record(self.penalty.size, count)
        cdef Ending rule = Ending(ending[0], ending[1], ending[2]) if ending else Ending(0, 0, 0)
        cdef double* explained = self.doubles(count)
        cdef bint converged = True
        result = np.empty(count)
        cdef double[::1] losses = result
        self.penalty.lam, self.earlier_lam = start, 0
        with nogil:
            if self.loss.screen is None:
                self.admit_all()
            while done < count:
                converged = self.approach(lambdas[done])
                if not converged:
                    break
                record.add(done, self.b, self.working)
                losses[done] = max(self.loss.value(self.b) - self.floor, 0.0)
                explained[done] = 1 - losses[done] / self.null
                done += 1
                if rule.lag and has_ended(explained, done - 1, rule):
                    break
        return *record.result(self.penalty.size, done), result[:done], converged

    def relax(self, const Py_ssize_t[::1] variables, const double[:, :] solutions):
        """Refit each solution's support without the penalty. Returns what `path` does."""
        cdef Py_ssize_t i, v, first, done = 0, count = solutions.shape[0]
        cdef Record record = Record(self.penalty.size, count)
        cdef bint nested, converged = True
        result = np.empty(count)
        cdef double[::1] losses = result
        self.penalty.lam = 0
        with nogil:
            while done < count:
                for i in range(variables.shape[0]):
                    if solutions[done, i] != 0:
                        self.admit(self.penalty.first[variables[i]])
                # The last refit is the better start, unless it had columns that this one lacks.
                memset(self.change, 0, self.penalty.size * sizeof(double))
                nested = done > 0
                for i in range(variables.shape[0]):
                    self.change[variables[i]] = solutions[done, i]
                    nested &= solutions[done, i] != 0 or self.b[variables[i]] == 0
                if not nested:
                    self.restart(self.change)
                for i in range(self.working.count):
                    v = self.working.items[i]
                    first = self.penalty.first[v]
                    self.working.has[v] = self.is_unpenalized(v) or (
                        length(self.change + first, self.penalty.width[first]) > 0
                    )
                self.working.close_gaps()
                converged = self.solve_working_set()
                if not converged:
                    break
                record.add(done, self.b, self.working)
                losses[done] = max(self.loss.value(self.b) - self.floor, 0.0)
                done += 1
        return *record.result(self.penalty.size, done), result[:done], converged

    cdef inline bint is_nonzero(self, Py_ssize_t v) noexcept nogil:
        cdef Py_ssize_t first = self.penalty.first[v]
        return length(self.b + first, self.penalty.width[first]) > 0

    cdef int approach(self, double lam) except -1 nogil:
        """Solve at lam. A long way down is taken in stages, so that working sets stay small."""
        cdef Py_ssize_t _
        for _ in range(40 if self.loss.is_quadratic else 12):
            if not lam < self.penalty.lam / 3 or self.loss.screen is None:
                break
            if not self.solve(self.penalty.lam / 2):
                return False
        return self.solve(lam)

    cdef int solve(self, double lam) except -1 nogil:
        # By the strong rule, a slope near enough to lam now may well pass it at the next lambda.
        cdef double near = lam * min(max(2 * lam / self.penalty.lam - 1, 0.7), 0.95) if lam else 0
        self.predict(lam)
        self.penalty.lam = lam
        while True:
            if not self.solve_working_set():
                return False
            if not self.screen(near) or self.descent.violation() <= self.tolerance:
                self.prune(0.9 * near)
                return True

    cdef int predict(self, double lam) except -1 nogil:
        """Extend the line through the last two solutions, unless a Newton step is as cheap."""
        cdef Py_ssize_t i, k, v
        cdef double now = self.penalty.lam, share = 0
        if self.loss.learns:
            return 0
        if self.loss.is_quadratic and self.descent.newton.support.is_exact():
            if not self.penalty.has_ridge:
                self.earlier_lam = 0
                return 0
        if 0 < lam < now < self.earlier_lam:
            share = min(log(now / lam) / log(self.earlier_lam / now), 1.5)
            if self.loss.is_quadratic:
                share = min((now - lam) / (self.earlier_lam - now), 1.5)
        i = 0
        while i < self.working.count:
            v = self.working.items[i]
            for k in range(v, v + self.penalty.width[v]):
                self.earlier[k] = self.b[k] - self.earlier[k] if self.is_nonzero(v) else 0
            self.penalty.advance(v, self.b + v, self.earlier + v, share, self.change + v)
            memcpy(self.earlier + v, self.b + v, self.penalty.width[v] * sizeof(double))
            i += self.penalty.stride(v)
        self.earlier_lam = now
        return self.restart(self.change) if share > 0 else 0

    cdef int screen(self, double near) except -1 nogil:
        """Admit the variables whose slopes are past `near`. Returns whether there were any."""
        cdef Py_ssize_t i, count
        if self.loss.screen is None:
            return False
        self.loss.screen.follow()
        count = self.loss.screen.search(
            self.working.has, self.entry, self.penalty.lam, near, &self.watch
        )
        for i in range(count):
            self.admit(self.penalty.first[self.loss.screen.found[i]], True)
        return count > 0

    cdef int admit_all(self) except -1 nogil:
        cdef Py_ssize_t v
        for v in range(self.penalty.size):
            if not self.penalty.is_excluded(v):
                self.admit(self.penalty.first[v])
        return 0

    cdef void prune(self, double far) noexcept nogil:
        """Hand back to the screen the zero blocks whose slopes are under `far`."""
        cdef Py_ssize_t v, k, width, i = 0
        cdef double* slope = self.loss.model.slope
        while self.loss.screen is not None and i < self.working.count:
            v = self.working.items[i]
            width = self.penalty.stride(v)
            if length(self.b + v, width) == 0 and largest(slope + v, width) < far * self.entry[v]:
                for k in range(v, v + width):
                    self.working.has[k], self.earlier[k] = False, 0
                    self.loss.screen.bound[k] = fabs(slope[k])
            i += width
        self.working.close_gaps()
        if 20 * self.working.count > self.penalty.size:  # so that its arrays are read in order
            self.working.sort(self.penalty.size)
