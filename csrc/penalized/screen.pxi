# Bounds on the slopes of the variables outside the working set, so that few need be computed.
#
# Three tests, each dearer than the last. All are safe: none can hide a variable that should enter.
#
# 1. If the residual is c times the last one plus a vector of length d, then by Cauchy-Schwarz no
#    slope can exceed |c| times its last bound plus d.
# 2. A sketch of X with one byte an entry gives the slope to within a known rounding error, and
#    is an eighth of the memory to read.
# 3. The slope itself.
#
# Invariant: bound[v] is at least the size of v's slope at the residual of the last `follow`.

cdef inline double sketch_dot(const int8_t* x, const int16_t* r, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t i
    cdef int32_t run
    cdef double total = 0
    while n > 0:
        run = 0
        for i in range(min(n, <Py_ssize_t>512)):  # 512 products cannot overflow
            run += <int16_t>x[i] * r[i]
        total += run
        x, r, n = x + i + 1, r + i + 1, n - i - 1
    return total


cdef struct Rounded:  # a residual in whole multiples of `unit`
    int16_t* values
    double unit, total, error


@cython.final
cdef class Screen(Arena):
    cdef Weighted model
    cdef Py_ssize_t n, p
    cdef double* bound
    cdef double* last_residual
    cdef double* inverse_weight
    cdef Rounded* rounded  # one for each class
    # Column j is origin[j] + step[j] * sketch[:, j], to within half a step.
    cdef const int8_t[::1, :] sketch
    cdef const double[::1] origin, step

    def __init__(self, Weighted model, const double[::1] weights, sketch):
        cdef Py_ssize_t i, classes = model.classes
        self.model, self.n, self.p = model, model.n, model.columns.p
        self.sketch, self.origin, self.step = sketch or (None, None, None)
        self.bound = self.doubles((self.p + 1) * classes)
        self.last_residual, self.inverse_weight = self.doubles(self.n * classes), self.doubles(self.n)
        for i in range(self.n):
            self.inverse_weight[i] = 1 / weights[i] if weights[i] > 1e-300 else 0
        self.rounded = <Rounded*>self.allocate(classes * sizeof(Rounded), True)
        for i in range(classes if sketch else 0):
            self.rounded[i].values = <int16_t*>self.allocate(self.n * sizeof(int16_t), True)

    cdef void follow(self) noexcept nogil:
        """Carry the bounds over to the model's residual."""
        cdef Py_ssize_t i, k
        cdef double cross, square, share, distance
        cdef double* old
        cdef double* new
        cdef double* bound
        for k in range(self.model.classes):
            old, new = self.last_residual + k * self.n, self.model.residual + k * self.n
            cross = square = distance = 0
            for i in range(self.n):
                cross += old[i] * self.inverse_weight[i] * new[i]
                square += old[i] * self.inverse_weight[i] * old[i]
            share = cross / square if square > 0 else 0
            for i in range(self.n):
                distance += (new[i] - share * old[i]) ** 2 * self.inverse_weight[i]
                old[i] = new[i]
            bound, share, distance = self.bound + k * (self.p + 1), fabs(share), sqrt(distance)
            for i in range(self.p + 1):
                bound[i] = share * bound[i] + distance
            if self.sketch is not None:
                self.round(new, self.rounded + k)

    cdef void round(self, const double* residual, Rounded* out) noexcept nogil:
        cdef Py_ssize_t i
        cdef double size = 0
        out.unit, out.total = max(largest(residual, self.n), 1e-300) / 32767, 0
        for i in range(self.n):
            out.values[i] = <int16_t>(residual[i] / out.unit)
            out.total += residual[i]
            size += fabs(residual[i])
        out.error = 0.501 * size + 127 * out.unit * self.n

    cdef inline int exceeds(self, Py_ssize_t v, double limit, double near) except -1 nogil:
        """Whether the slope's size is above `near`; one proved below `limit` may be passed over.

        If so, the slope is left in the model.
        """
        if not self.bound[v] > limit:
            return False
        cdef Py_ssize_t k = 0 if self.model.classes == 1 else v // (self.p + 1)
        cdef Py_ssize_t j = v - k * (self.p + 1)
        cdef Rounded* r = self.rounded + k
        cdef double estimate
        if self.sketch is not None and j < self.p:
            estimate = r.unit * sketch_dot(&self.sketch[0, j], r.values, self.n)
            estimate = fabs(self.origin[j] * r.total + self.step[j] * estimate)
            self.bound[v] = estimate + self.step[j] * r.error
            if self.bound[v] <= limit and estimate <= near:
                return False
        return fabs(self.slope(v)) > near

    cdef double slope(self, Py_ssize_t v) except? -1 nogil:
        self.model.columns.load(v if self.model.classes == 1 else v % (self.p + 1))
        self.model.refresh(&v, 1)
        self.bound[v] = fabs(self.model.slope[v])
        return self.model.slope[v]
