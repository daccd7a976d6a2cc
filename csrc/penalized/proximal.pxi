# Minimises the loss plus the penalty over the working set, at one lambda.
#
# Each iteration minimises the quadratic model, halves the step until the objective falls, and
# rebuilds the model there. A Gaussian loss needs only the first of these.
#
# Invariant: between calls, the model has the loss's own slopes at b.
#
# Source: Lee, Sun and Saunders (2014), Proximal Newton-type methods for minimizing composite
# functions.

cdef Py_ssize_t MOST_ITERATIONS = 500


cdef class ProximalNewton(Arena):
    cdef Loss loss
    cdef Penalty penalty
    cdef Descent descent
    cdef Variables working
    cdef double* b
    cdef double* anchor  # the point before an iteration
    cdef Watch watch
    cdef object poll
    cdef public double tolerance

    def __init__(self, Loss loss, Penalty penalty, poll):
        self.loss, self.penalty, self.poll, self.watch = loss, penalty, poll, start_watch(poll)
        self.descent = Descent(loss.model, penalty)
        # A GLM takes many short solves, and one factor would serve a long run of them.
        self.descent.carried = 0 if loss.is_quadratic or penalty.has_groups else 0.98
        self.working, self.b = self.descent.working, self.descent.b
        self.anchor = self.doubles(penalty.size)

    cdef int admit(self, Py_ssize_t first, bint screened=False) except -1 nogil:
        cdef Py_ssize_t v
        if not self.working.has[first]:
            self.working.add(first, self.penalty.width[first])
            for v in range(first, first + self.penalty.width[first]):
                self.loss.admit(v, screened and self.penalty.width[first] == 1)
        return 0

    cdef int evaluate(self) except -1 nogil:
        self.loss.evaluate(self.b, self.working, &self.watch)
        return self.loss.accept(self.b, self.working, False, &self.watch)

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

    cdef int solve_working_set(self) except -1 nogil:
        """Returns whether it converged."""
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
        """Evaluate, halving the step until the objective falls. Counts the halvings."""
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
