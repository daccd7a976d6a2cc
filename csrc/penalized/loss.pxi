# The loss, which is half the mean deviance but for a constant, and its quadratic model.
#
# Invariant: after `evaluate` and `accept` at b, the model has the loss's slopes at b on the
# working set. A Gaussian loss is its own model, so it is evaluated only once.

cdef class Loss(Arena):
    cdef Quadratic model
    cdef Screen screen  # None if the model keeps every slope, so that all variables can work
    cdef bint is_quadratic
    cdef bint learns  # whether the model is corrected as it goes, and is cheap beside the data

    cdef double evaluate(self, const double* b, Variables working, Watch* watch) except? -1 nogil:
        return 0

    cdef int accept(
        self, const double* b, Variables working, bint slow, Watch* watch
    ) except -1 nogil:
        """Rebuild the model at the point last evaluated. `slow` says that it has served badly."""
        return 0

    cdef double value(self, const double* b) noexcept nogil:
        """The loss at the model's point."""
        return 0

    cdef int admit(self, Py_ssize_t v, bint screened) except -1 nogil:
        """Prepare a variable that is joining the working set; the screen may have its slope."""
        return 0


@cython.final
cdef class MomentLoss(Loss):
    """Least squares, from the mean products of [X y] and the scales of the columns."""

    cdef Gram gram
    cdef double* cross
    cdef double square

    def __init__(self, const double[:, ::1] products, double total, const double[::1] scale):
        cdef Py_ssize_t i, j, p = scale.shape[0]
        cdef double* shrink = self.doubles(p)
        self.model = self.gram = Gram(p)
        self.is_quadratic = True
        self.gram.matrix = <double*>self.allocate(p * p * sizeof(double), False)
        self.cross, self.square = self.doubles(p), products[p, p] / total
        with nogil:
            for j in range(p):
                shrink[j] = 1 / (scale[j] * sqrt(total))
            for j in range(p):
                self.cross[j] = products[p, j] * shrink[j] / sqrt(total)
                for i in range(p):
                    self.gram.matrix[i + j * p] = products[j, i] * shrink[i] * shrink[j]

    cdef double evaluate(self, const double* b, Variables working, Watch* watch) except? -1 nogil:
        memcpy(self.gram.slope, self.cross, self.gram.size * sizeof(double))
        if self.gram.size and largest(b, self.gram.size) > 0:
            blas.symv(self.gram.size, -1, self.gram.matrix, b, self.gram.slope)
        return self.value(b)

    cdef double value(self, const double* b) noexcept nogil:
        cdef Py_ssize_t p = self.gram.size
        return (self.square - blas.dot(p, b, self.cross) - blas.dot(p, b, self.gram.slope)) / 2
