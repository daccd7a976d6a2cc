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

cdef vectorized sketch_products(
    const int8_t* sketch, const Py_ssize_t* columns, Py_ssize_t count,
    const int16_t* r, Py_ssize_t n, double* products,
) noexcept nogil:
    """The product of r with each of some columns, whose length n is a multiple of 64."""
    cdef Py_ssize_t i, c, start
    cdef const int8_t* x
    cdef int32_t run
    for c in range(count):
        x, products[c] = sketch + columns[c] * n, 0
        for start in range(0, n, 512):  # 512 products cannot overflow
            run = 0
            for i in range(min(n - start, <Py_ssize_t>512) // 64 * 64):
                run += <int16_t>x[start + i] * r[start + i]
            products[c] += run


cdef vectorized carry_over(double* bound, Py_ssize_t count, double c, double d) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        bound[i] = c * bound[i] + d


@cython.final
cdef class Screen(Arena):
    cdef Weighted model
    cdef Py_ssize_t n, p
    cdef double* bound
    cdef double* last_residual
    cdef double* inverse_weight
    cdef bint tight  # whether the residual is still that of the last `tighten`
    cdef double* scratch  # over rows
    cdef Py_ssize_t* found  # what `search` returns
    # Column j is origin[j] + step[j] * sketch[:, j], to within half a step.
    cdef const int8_t[::1, :] sketch
    cdef const double[::1] origin, step
    cdef int16_t* rounded
    cdef double* products

    def __init__(self, Weighted model, const double[::1] weights, sketch):
        cdef Py_ssize_t i, n = model.n, size = (model.columns.p + 1) * model.classes
        self.model, self.n, self.p = model, n, model.columns.p
        self.bound, self.found = self.doubles(size), self.indices(size)
        self.last_residual = self.doubles(n * model.classes)
        self.inverse_weight, self.scratch = self.doubles(n), model.spare
        for i in range(n):
            self.inverse_weight[i] = 1 / weights[i] if weights[i] > 1e-300 else 0
        self.sketch, self.origin, self.step = sketch or (None, None, None)
        if sketch:
            self.rounded = <int16_t*>self.allocate(self.sketch.shape[0] * sizeof(int16_t), True)
            self.products = self.doubles(self.p)

    cdef double product(self, const double* a, const double* b) noexcept nogil:
        """The inner product in which the columns' Cauchy-Schwarz constant is 1."""
        weighted_by(Column(a, NULL, self.n), self.inverse_weight, self.scratch)
        return blas.dot(self.n, self.scratch, b)

    cdef void follow(self) noexcept nogil:
        """Carry the bounds over to the model's residual."""
        cdef Py_ssize_t k, n = self.n
        cdef double square, share
        cdef double* old
        cdef double* new
        for k in range(self.model.classes):
            old, new = self.last_residual + k * n, self.model.residual + k * n
            if memcmp(old, new, n * sizeof(double)) == 0:
                continue
            self.tight, square = False, self.product(old, old)
            share = blas.dot(n, self.scratch, new) / square if square > 0 else 0
            carry_over(old, n, -share, 0)
            blas.axpy(n, 1, new, old)
            carry_over(
                self.bound + k * (self.p + 1), self.p + 1, fabs(share), sqrt(self.product(old, old))
            )
            memcpy(old, new, n * sizeof(double))

    cdef Py_ssize_t search(
        self, const char* skip, const double* entry, double limit, double near, Watch* watch
    ) except -1 nogil:
        """List in `found` the variables with slopes above `near` times their `entry`.

        One proved to be under `limit` times it may be passed over. Slopes are left in the model.
        """
        cdef Py_ssize_t i, j, k, v, count, total = 0
        cdef Py_ssize_t* suspects
        for k in range(self.model.classes):
            suspects, count, v = self.found + total, 0, k * (self.p + 1)
            for j in range(self.p):
                suspects[count] = j
                count += (self.bound[v + j] > limit * entry[v + j]) & (skip[v + j] == 0)
            if self.sketch is not None and count:
                count = self.sift(k, suspects, count, entry + v, limit, near)
                tick(watch, <double>self.n * self.p)
            for i in range(count):
                self.model.columns.load(suspects[i])
                suspects[i] += v
            self.model.refresh(suspects, count)
            tick(watch, self.model.product_cost(suspects, count))
            for i in range(count):
                v = self.found[total] = suspects[i]
                self.bound[v] = fabs(self.model.slope[v])
                total += self.bound[v] > near * entry[v]
        return total

    cdef void tighten(self) noexcept nogil:
        """Bound every slope by the sketch, if there is one."""
        cdef Py_ssize_t j, k
        if self.sketch is None or self.tight:
            return
        for k in range(self.model.classes):
            for j in range(self.p):
                self.found[j] = j
            self.sift(k, self.found, self.p, self.bound, 0, 0)
        self.tight = True

    cdef Py_ssize_t sift(
        self, Py_ssize_t k, Py_ssize_t* columns, Py_ssize_t count, const double* entry,
        double limit, double near,
    ) noexcept nogil:
        """Keep the columns that the sketch cannot clear in class k. Returns their number."""
        cdef Py_ssize_t i, j, kept = 0
        cdef const double* residual = self.model.residual + k * self.n
        cdef double* bound = self.bound + k * (self.p + 1)
        cdef double unit = max(largest(residual, self.n), 1e-300) / 32767
        cdef double estimate, total = 0, error = 127 * unit * self.n  # from rounding the residual
        for i in range(self.n):
            self.rounded[i] = <int16_t>(residual[i] / unit)
            total += residual[i]
            error += 0.501 * fabs(residual[i])  # from rounding the column
        sketch_products(
            &self.sketch[0, 0], columns, count, self.rounded, self.sketch.shape[0], self.products
        )
        for i in range(count):
            j = columns[i]
            estimate = fabs(self.origin[j] * total + self.step[j] * unit * self.products[i])
            bound[j] = estimate + self.step[j] * error
            columns[kept] = j
            kept += (bound[j] > limit * entry[j]) | (estimate > near * entry[j])
        return kept

    cdef double slope(self, Py_ssize_t v) except? -1 nogil:
        self.model.columns.load(v if self.model.classes == 1 else v % (self.p + 1))
        self.model.refresh(&v, 1)
        self.bound[v] = fabs(self.model.slope[v])
        return self.model.slope[v]
