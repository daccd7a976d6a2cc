# The penalty lambda (l1 |b| + l2 |b|^2 / 2) on each block b, and the bounds on single variables.
#
# Methods take a block by its first variable v, with arrays that start at that block.
#
# Sources: Zou and Hastie (2005) for the elastic net; Yuan and Lin (2006) for groups.

cdef inline double block_dot(const double* a, const double* b, Py_ssize_t width) noexcept nogil:
    cdef Py_ssize_t i
    cdef double total = a[0] * b[0]
    for i in range(1, width):
        total += a[i] * b[i]
    return total


cdef inline double larger(double a, double b) noexcept nogil:
    return a if a > b else b


cdef inline double length(const double* a, Py_ssize_t width) noexcept nogil:
    return fabs(a[0]) if width == 1 else sqrt(block_dot(a, a, width))


@cython.final
cdef class Penalty(Arena):
    cdef Py_ssize_t size
    cdef double lam
    cdef bint has_groups, has_ridge, has_kinks
    cdef double* l1
    cdef double* l2
    cdef double* lower
    cdef double* upper
    cdef Py_ssize_t* first  # of each variable's block
    cdef Py_ssize_t* width

    def __init__(self, const double[:, ::1] table, const Py_ssize_t[::1] block):
        """`table` has the rows l1, l2, lower and upper. `block` labels any groups."""
        cdef Py_ssize_t v, size = table.shape[1]
        self.size = size
        self.l1 = self.doubles(4 * size)
        self.l2, self.lower, self.upper = self.l1 + size, self.l1 + 2 * size, self.l1 + 3 * size
        self.first, self.width = self.indices(size), self.indices(size)
        memcpy(self.l1, &table[0, 0], 4 * size * sizeof(double))
        for v in range(size):
            self.first[v] = v
            if v and block is not None and block[v] == block[v - 1]:
                self.first[v], self.has_groups = self.first[v - 1], True
            self.width[self.first[v]] += 1
            self.has_ridge |= self.l2[v] > 0
            self.has_kinks |= self.l1[v] > 0

    cdef inline Py_ssize_t stride(self, Py_ssize_t v) noexcept nogil:
        """The block's width. Knowing it for 1 without a look lets loops over blocks run ahead."""
        if not self.has_groups:
            return 1
        return self.width[v]

    cdef inline bint is_excluded(self, Py_ssize_t v) noexcept nogil:
        return self.lower[v] == self.upper[v]

    cdef inline bint has_kink(self, Py_ssize_t v) noexcept nogil:
        """Whether the penalty has a corner at zero."""
        return self.lam * self.l1[v] > 0

    cdef inline bint is_free(self, Py_ssize_t v, const double* b) noexcept nogil:
        """Whether the objective is smooth here: the block is off its bounds and off the kink."""
        if not self.lower[v] < b[0] < self.upper[v]:
            return False
        return length(b, self.stride(v)) > 0 or not self.has_kink(v)

    cdef inline double pull(self, Py_ssize_t v, const double* b) noexcept nogil:
        """The penalty's gradient at a free block is this multiple of b."""
        if not self.has_kink(v):
            return self.lam * self.l2[v]
        return self.lam * (self.l2[v] + self.l1[v] / length(b, self.stride(v)))

    cdef inline double violation(
        self, Py_ssize_t v, const double* b, const double* slope
    ) noexcept nogil:
        """How fast the objective could fall by moving the block: at most 0 at the optimum."""
        cdef Py_ssize_t i, width = self.stride(v)
        cdef double kink = self.lam * self.l1[v], rest, pull, up, down, worst = 0
        if width == 1:
            rest = slope[0] - self.lam * self.l2[v] * b[0]
            # Signs are taken by copysign: a branch on them would be mispredicted half the time.
            up = (rest - copysign(kink, 0.0 + b[0])) * (b[0] < self.upper[v])
            down = (-rest - copysign(kink, 0.0 - b[0])) * (b[0] > self.lower[v])
            return larger(up, down)
        if length(b, width) == 0:
            return max(length(slope, width) - kink, 0.0)
        pull = self.pull(v, b)
        for i in range(width):
            worst += (slope[i] - pull * b[i]) ** 2
        return sqrt(worst)

    cdef inline void minimise(
        self, Py_ssize_t v, const double* b, const double* slope, double curvature, double* best
    ) noexcept nogil:
        """The block's best value with the others fixed: the soft-thresholding step."""
        cdef Py_ssize_t i, width = self.stride(v)
        cdef double size, shrink
        for i in range(width):
            best[i] = curvature * b[i] + slope[i]
        size = length(best, width)
        shrink = 0
        if size > self.lam * self.l1[v]:
            shrink = (size - self.lam * self.l1[v]) / size / (curvature + self.lam * self.l2[v])
        for i in range(width):
            best[i] = min(max(best[i] * shrink, self.lower[v]), self.upper[v])

    cdef inline bint stops(
        self, Py_ssize_t v, const double* b, const double* d, double t
    ) noexcept nogil:
        """Whether b + t d is at or past zero or a bound; for a group, has turned a right angle."""
        cdef Py_ssize_t width = self.stride(v)
        cdef double end = b[0] + t * d[0], square = block_dot(b, b, width)
        cdef bint crosses = square + t * block_dot(b, d, width) <= 0 < square and self.has_kink(v)
        return crosses or not self.lower[v] < end < self.upper[v]

    cdef inline double reach(self, Py_ssize_t v, const double* b, const double* d) noexcept nogil:
        """The least t at which it stops."""
        cdef double inward = -block_dot(b, d, self.stride(v))
        if inward > 0 and self.has_kink(v):
            return block_dot(b, b, self.stride(v)) / inward
        if d[0] == 0:
            return INFINITY
        return ((self.upper[v] if d[0] > 0 else self.lower[v]) - b[0]) / d[0]

    cdef inline bint advance(
        self, Py_ssize_t v, const double* b, const double* d, double t, double* moved
    ) noexcept nogil:
        """moved = b + t d, stopping at zero or a bound. Returns whether it was stopped."""
        cdef Py_ssize_t i, width = self.stride(v)
        if not self.stops(v, b, d, t * (1 + 1e-14)) or t < self.reach(v, b, d):
            for i in range(width):
                moved[i] = min(max(b[i] + t * d[i], self.lower[v]), self.upper[v])
            return False
        if block_dot(b, d, width) < 0 and self.has_kink(v):
            memset(moved, 0, width * sizeof(double))
        else:
            moved[0] = self.upper[v] if d[0] > 0 else self.lower[v]
        return True

    cdef inline double rise(
        self, Py_ssize_t v, const double* old, const double* new
    ) noexcept nogil:
        """The penalty at `new` less that at `old`, without cancellation when they are close."""
        cdef Py_ssize_t i, width = self.stride(v)
        cdef double squares = 0
        for i in range(width):
            squares += (new[i] - old[i]) * (new[i] + old[i])
        if squares == 0:
            return 0
        return self.lam * squares * (
            self.l1[v] / (length(old, width) + length(new, width)) + self.l2[v] / 2
        )
