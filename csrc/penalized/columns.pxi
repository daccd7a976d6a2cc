# The matrix, seen one scaled column at a time. Nothing else knows how it is stored.
#
# Column p, after the last real one, is the intercept's column of ones. Dense columns are centred.
# Sparse ones are not: the intercept, which is a variable like any other, centres them implicitly.

cdef struct Column:
    const double* values
    const int32_t* rows  # NULL if the column is dense
    Py_ssize_t size


cdef inline Column some_rows(Column x, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
    """Part of a dense column. A sparse one is only ever taken whole."""
    return x if x.rows != NULL else Column(x.values + start, NULL, stop - start)


cdef inline double inner(Column x, const double* v) noexcept nogil:
    """x'v."""
    if x.rows == NULL:
        return blas.dot(x.size, x.values, v)
    cdef Py_ssize_t i
    cdef double total = 0
    for i in range(x.size):
        total += x.values[i] * v[x.rows[i]]
    return total


cdef inline void add_multiple(Column x, double a, double* v) noexcept nogil:
    """v += a x."""
    cdef Py_ssize_t i
    if x.rows == NULL:
        blas.axpy(x.size, a, x.values, v)
    else:
        for i in range(x.size):
            v[x.rows[i]] += a * x.values[i]


cdef vectorized add_four(
    const double** x, const double* a, Py_ssize_t count, double* v
) noexcept nogil:
    """v += the sum of a[k] x[k]. Reading four dense columns at once keeps the memory busy."""
    cdef Py_ssize_t i
    cdef const double* x0 = x[0]
    cdef const double* x1 = x[1]
    cdef const double* x2 = x[2]
    cdef const double* x3 = x[3]
    cdef double a0 = a[0], a1 = a[1], a2 = a[2], a3 = a[3]
    for i in range(count):
        v[i] += (a0 * x0[i] + a1 * x1[i]) + (a2 * x2[i] + a3 * x3[i])


cdef vectorized multiply_rows(
    const double* a, const double* b, Py_ssize_t count, double* out
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        out[i] = a[i] * b[i]


cdef inline Column weighted_by(Column x, const double* w, double* space) noexcept nogil:
    """The column times w, row by row, with its values in `space`."""
    cdef Py_ssize_t i
    if x.rows == NULL:
        multiply_rows(x.values, w, x.size, space)
    else:
        for i in range(x.size):
            space[i] = x.values[i] * w[x.rows[i]]
    return Column(space, x.rows, x.size)


cdef class Columns(Arena):
    cdef Py_ssize_t n, p
    cdef bint dense
    cdef Column* table  # an entry's `values` is NULL until the column is first needed

    cdef int set_shape(self, Py_ssize_t n, Py_ssize_t p) except -1:
        cdef Py_ssize_t i
        cdef double* ones = self.doubles(n)
        for i in range(n):
            ones[i] = 1
        self.n, self.p = n, p
        self.table = <Column*>self.allocate((p + 1) * sizeof(Column), True)
        self.table[p] = Column(ones, NULL, n)
        return 0

    cdef int load(self, Py_ssize_t j) except -1 nogil:
        """Make `table[j]` ready."""
        return 0


@cython.final
cdef class DenseColumns(Columns):
    """(x - centre) / scale, copied out on first use; or, without those, x's columns as they are."""

    cdef const double[:, :] x
    cdef const double[::1] centre, scale

    def __init__(self, x, centre=None, scale=None):
        cdef Py_ssize_t j
        self.x, self.centre, self.scale, self.dense = x, centre, scale, True
        self.set_shape(x.shape[0], x.shape[1])
        if centre is None:
            for j in range(self.p):
                self.table[j] = Column(&self.x[0, j], NULL, self.n)

    cdef int load(self, Py_ssize_t j) except -1 nogil:
        if self.table[j].values != NULL:
            return 0
        cdef Py_ssize_t i
        cdef double centre = self.centre[j], shrink = 1 / self.scale[j]
        cdef double* values = <double*>self.allocate(self.n * sizeof(double), False)
        for i in range(self.n):
            values[i] = (self.x[i, j] - centre) * shrink
        self.table[j] = Column(values, NULL, self.n)
        return 0


@cython.final
cdef class SparseColumns(Columns):
    """The arrays of a scaled matrix in compressed sparse column form."""

    cdef object arrays

    def __init__(
        self, const double[::1] values, const int32_t[::1] rows, const Py_ssize_t[::1] starts,
        Py_ssize_t n,
    ):
        cdef Py_ssize_t j
        self.arrays = (values, rows)
        self.set_shape(n, starts.shape[0] - 1)
        for j in range(self.p):
            if starts[j + 1] > starts[j]:
                self.table[j] = Column(&values[starts[j]], &rows[starts[j]], starts[j + 1] - starts[j])
            else:
                self.table[j] = Column(self.table[self.p].values, <int32_t*>self.table, 0)
