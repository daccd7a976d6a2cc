# The path: solves one lambda after another, each starting from the last.
#
# Only a working set of variables is solved for. The others are then screened: any that could be
# non-zero joins, and the solve is repeated until none does.
#
# Invariant: a solution is recorded only if every variable meets the optimality conditions.
#
# Source: Tibshirani and others (2012), Strong rules for discarding predictors in lasso-type
# problems.

cdef Py_ssize_t MOST_ITERATIONS = 500  # of proximal Newton, at one lambda


cdef struct Ending:
    # The path ends when the deviance explained has gained less than `gain` over `lag` steps.
    Py_ssize_t lag
    double gain
    bint relative


cdef bint has_ended(const double* explained, Py_ssize_t last, Ending rule) noexcept nogil:
    if last < 4:
        return False
    cdef double gain = explained[last] - explained[last - rule.lag]
    return explained[last] > 0.999 or gain < rule.gain * (explained[last] if rule.relative else 1)


def path_length(const double[::1] explained, ending):
    """How many lambdas a path keeps, given the deviance explained at all of them."""
    cdef Py_ssize_t last
    cdef Ending rule = Ending(ending[0], ending[1], ending[2])
    for last in range(explained.shape[0]):
        if has_ended(&explained[0], last, rule):
            return last + 1
    return explained.shape[0]


@cython.final
cdef class Record(Arena):
    """Solutions, with a row only for each variable that has ever been non-zero."""

    cdef Variables seen
    cdef Py_ssize_t* row
    cdef double[:, ::1] values

    def __init__(self, Py_ssize_t size, Py_ssize_t solutions):
        self.seen, self.row = Variables(size), self.indices(size)
        self.values = np.zeros((min(size, 1024) + 1, solutions))

    cdef int add(self, Py_ssize_t solution, const double* b, Variables working) except -1 nogil:
        cdef Py_ssize_t i, v
        for i in range(working.count):
            v = working.items[i]
            if b[v] == 0:
                continue
            if not self.seen.has[v]:
                self.row[v] = self.seen.count
                self.seen.add(v, 1)
                if self.seen.count > self.values.shape[0]:
                    with gil:
                        self.values = np.concatenate([self.values, np.zeros_like(self.values)])
            self.values[self.row[v], solution] = b[v]
        return 0

    cdef tuple result(self, Py_ssize_t size, Py_ssize_t solutions):
        variables = np.empty(self.seen.count, dtype=np.intp)
        values = np.empty((self.seen.count, solutions))
        cdef Py_ssize_t[::1] variable_view = variables
        cdef double[:, ::1] value_view = values
        cdef Py_ssize_t v, i = 0
        for v in range(size):
            if self.seen.has[v]:
                variable_view[i] = v
                value_view[i, :] = self.values[self.row[v], :solutions]
                i += 1
        return variables, values.T


@cython.final
cdef class Solver(Arena):
    cdef Loss loss
    cdef Penalty penalty
    cdef Descent descent
    cdef Variables working
    cdef double* b
    cdef double* entry  # a variable cannot enter with a slope under lambda times this
    cdef double* anchor  # the point before an iteration
    cdef double* earlier  # the solution before the last, and its lambda
    cdef double earlier_lam
    cdef double* change
    cdef Watch watch
    cdef object poll
    cdef double floor  # the loss of a perfect fit
    cdef double null  # how far above that the first point is
    cdef public double tolerance

    def __init__(self, Loss loss, Penalty penalty, const double[::1] start, double excess, poll):
        """Begin at `start`, where the loss is `excess` above that of a perfect fit."""
        cdef Py_ssize_t v, first, size = penalty.size
        self.loss, self.penalty, self.poll, self.watch = loss, penalty, poll, start_watch(poll)
        self.descent = Descent(loss.model, penalty)
        self.working, self.b = self.descent.working, self.descent.b
        self.entry = self.doubles(4 * size)
        self.anchor, self.earlier = self.entry + size, self.entry + 2 * size
        self.change = self.entry + 3 * size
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

    cdef int admit(self, Py_ssize_t first) except -1 nogil:
        cdef Py_ssize_t v
        if not self.working.has[first]:
            self.working.add(first, self.penalty.width[first])
            for v in range(first, first + self.penalty.width[first]):
                self.loss.admit(v)
        return 0

    cdef int evaluate(self) except -1 nogil:
        self.loss.evaluate(self.b, self.working, &self.watch)
        return self.loss.accept(self.b, self.working, False, &self.watch)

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
        cdef Py_ssize_t i, v, done = 0, count = solutions.shape[0]
        cdef Record record = Record(self.penalty.size, count)
        cdef bint converged = True
        result = np.empty(count)
        cdef double[::1] losses = result
        self.penalty.lam = 0
        with nogil:
            while done < count:
                for i in range(variables.shape[0]):
                    if solutions[done, i] != 0:
                        self.admit(self.penalty.first[variables[i]])
                memset(self.change, 0, self.penalty.size * sizeof(double))
                for i in range(variables.shape[0]):
                    self.change[variables[i]] = solutions[done, i]
                self.restart(self.change)
                for i in range(self.working.count):
                    v = self.working.items[i]
                    self.working.has[v] = self.is_unpenalized(v) or self.is_nonzero(v)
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

    cdef int restart(self, const double* point) except -1 nogil:
        """Move the working variables to a new point."""
        cdef Py_ssize_t i, v
        for i in range(self.working.count):
            v = self.working.items[i]
            self.anchor[i], self.b[v] = point[v] - self.b[v], point[v]
        if not self.loss.is_quadratic:
            return self.evaluate()
        self.loss.model.move(self.working.items, self.working.count, self.anchor)
        self.loss.model.refresh(self.working.items, self.working.count)
        return 0

    cdef int approach(self, double lam) except -1 nogil:
        """Solve at lam. A long way down is taken in stages, so that working sets stay small."""
        cdef Py_ssize_t _
        for _ in range(40):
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

    cdef int solve_working_set(self) except -1 nogil:
        """Proximal Newton: minimise the model, and rebuild it there. Returns whether it converged."""
        if self.loss.is_quadratic:
            if not self.descent.minimise(self.tolerance, &self.watch):
                return False
            if 1e-15 * self.descent.newton.travelled < self.tolerance + self.descent.noise:
                return True
            self.descent.newton.travelled = 0
            self.evaluate()  # to be rid of the rounding errors of all those moves
            return self.descent.minimise(self.tolerance, &self.watch)
        cdef Py_ssize_t iteration, i, v
        cdef double violation, target
        for iteration in range(MOST_ITERATIONS):
            violation = self.descent.violation()
            if violation <= self.tolerance or violation == INFINITY:
                return violation <= self.tolerance
            for i in range(self.working.count):
                v = self.working.items[i]
                self.anchor[v] = self.b[v]
            target = max(self.tolerance / 3, violation * (1e-3 if self.loss.learns else 1e-2))
            self.descent.minimise(target, &self.watch)
            self.loss.accept(self.b, self.working, self.backtrack() or iteration > 0, &self.watch)
        return False

    cdef int backtrack(self) except -1 nogil:
        """Evaluate, halving the step from `anchor` until the objective falls. Counts the halvings."""
        cdef Py_ssize_t halvings, i, v
        cdef double before = self.loss.value(self.b), rise
        for halvings in range(200):
            rise = self.loss.evaluate(self.b, self.working, &self.watch) - before
            for i in range(self.working.count):
                v = self.working.items[i]
                if self.penalty.first[v] == v:
                    rise += self.penalty.rise(v, self.anchor + v, self.b + v)
            if rise <= 1e-13 * (fabs(before) + self.loss.model.scale):
                break
            for i in range(self.working.count):
                v = self.working.items[i]
                self.b[v] = (self.b[v] + self.anchor[v]) / 2
        return halvings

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
            self.admit(self.penalty.first[self.loss.screen.found[i]])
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
            width = self.penalty.width[v]
            if not self.is_nonzero(v) and largest(slope + v, width) < far * self.entry[v]:
                for k in range(v, v + width):
                    self.working.has[k], self.earlier[k] = False, 0
                    self.loss.screen.bound[k] = fabs(slope[k])
            i += width
        self.working.close_gaps()
