# A quadratic model of the loss, with Hessian H, kept at a point that the solver moves.
#
# Invariant: after `refresh`, slope[v] is the model's slope at the current point.
# Costs are in multiply-adds on data from memory; matrix products count for a tenth.

cdef class Quadratic(Arena):
    cdef double* slope
    cdef double scale  # the size of a typical diagonal entry
    cdef double jitter  # added to the diagonal, so that dependent columns can be factored
    cdef double bare_products  # how many products to expect of a solve that has no factor
    cdef Py_ssize_t version  # counts the changes to H
    cdef bint is_lazy  # whether a move leaves the slopes to be refreshed
    cdef bint remembers  # whether `entries` keeps to the H of the last `freeze`

    cdef void set_scale(self, double scale, Py_ssize_t classes) noexcept nogil:
        # With several classes H is singular, and a difference whose errors do not shrink with it.
        self.scale, self.jitter = scale, 1e-13 * scale if classes == 1 else 1e-10 * scale + 1e-14

    cdef void refresh(self, const Py_ssize_t* variables, Py_ssize_t count) noexcept nogil:
        pass

    cdef double curvature(self, Py_ssize_t v) noexcept nogil:
        """H[v, v]."""
        return 0

    cdef void move(
        self, const Py_ssize_t* variables, Py_ssize_t count, const double* step
    ) noexcept nogil:
        """Move the point by step[i] in each variables[i]."""

    cdef void multiply(
        self, const Py_ssize_t* variables, Py_ssize_t count, const double* d, double* product
    ) noexcept nogil:
        """H d, with H restricted to these variables."""

    cdef void arrange(self, Py_ssize_t* variables, Py_ssize_t count) noexcept nogil:
        """Reorder variables so that products over them are quicker."""

    cdef void freeze(self) noexcept nogil:
        pass

    cdef int entries(
        self, const Py_ssize_t* variables, Py_ssize_t start, Py_ssize_t count,
        double* out, Py_ssize_t stride, Watch* watch,
    ) except -1 nogil:
        """Rows `start` to `count` of the lower triangle of H, restricted to these variables."""
        return 0

    cdef double product_cost(self, const Py_ssize_t* variables, Py_ssize_t count) noexcept nogil:
        return 0

    cdef double row_cost(self, const Py_ssize_t* variables, Py_ssize_t count) noexcept nogil:
        """The cost of one row of `entries`."""
        return count


@cython.final
cdef class Gram(Quadratic):
    """H held whole, so that no step reads the data."""

    cdef Py_ssize_t size
    cdef double* matrix
    cdef double* spread_out  # a vector over all variables
    cdef double* image

    def __init__(self, Py_ssize_t size):
        self.size, self.bare_products = size, 100
        self.set_scale(1, 1)
        self.slope = self.doubles(3 * size)
        self.spread_out, self.image = self.slope + size, self.slope + 2 * size

    cdef double curvature(self, Py_ssize_t v) noexcept nogil:
        return self.matrix[v + v * self.size]

    cdef void add_product(
        self, const Py_ssize_t* variables, Py_ssize_t count, const double* d, double sign,
        double* to,
    ) noexcept nogil:
        cdef Py_ssize_t i, size = self.size
        if 2 * count < size or size < 64:
            for i in range(count):
                blas.axpy(size, sign * d[i], self.matrix + variables[i] * size, to)
            return
        memset(self.spread_out, 0, size * sizeof(double))
        for i in range(count):
            self.spread_out[variables[i]] = d[i]
        blas.symv(size, sign, self.matrix, self.spread_out, to)  # reads only half of H

    cdef void move(
        self, const Py_ssize_t* variables, Py_ssize_t count, const double* step
    ) noexcept nogil:
        self.add_product(variables, count, step, -1, self.slope)

    cdef void multiply(
        self, const Py_ssize_t* variables, Py_ssize_t count, const double* d, double* product
    ) noexcept nogil:
        cdef Py_ssize_t i
        memset(self.image, 0, self.size * sizeof(double))
        self.add_product(variables, count, d, 1, self.image)
        for i in range(count):
            product[i] = self.image[variables[i]]

    cdef int entries(
        self, const Py_ssize_t* variables, Py_ssize_t start, Py_ssize_t count,
        double* out, Py_ssize_t stride, Watch* watch,
    ) except -1 nogil:
        cdef Py_ssize_t i, j
        for j in range(count):
            for i in range(max(j, start), count):
                out[i + j * stride] = self.matrix[variables[j] + variables[i] * self.size]
        return 0

    cdef double product_cost(self, const Py_ssize_t* variables, Py_ssize_t count) noexcept nogil:
        return <double>self.size * min(count, self.size // 2 + 1)

    cdef void stretch(self, double by) noexcept nogil:
        """Multiply H by a number."""
        cdef Py_ssize_t i
        for i in range(self.size * self.size):
            self.matrix[i] *= by
        self.version += 1

    cdef void learn(self, Variables known, const double* step, const double* fall) noexcept nogil:
        """Correct H so that H step = fall, the fall in the known variables' slopes (BFGS)."""
        cdef Py_ssize_t i, j, size = self.size
        cdef double* expected = self.image
        cdef double* seen = self.spread_out
        cdef double along_expected = 0, along_seen = blas.dot(known.count, step, fall)
        memset(expected, 0, size * sizeof(double))
        self.add_product(known.items, known.count, step, 1, expected)
        memcpy(seen, expected, size * sizeof(double))
        for i in range(known.count):
            along_expected += step[i] * expected[known.items[i]]
            seen[known.items[i]] = fall[i]
        if not 1e-3 * along_expected < along_seen < 1e3 * along_expected:
            return  # the step was too short, or too long, to learn from
        for j in range(size):
            blas.axpy(size, seen[j] / along_seen, seen, self.matrix + j * size)
            blas.axpy(size, -expected[j] / along_expected, expected, self.matrix + j * size)
        self.version += 1
