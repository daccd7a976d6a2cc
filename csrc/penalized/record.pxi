# The solutions along a path, and the rule by which a default grid ends.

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
