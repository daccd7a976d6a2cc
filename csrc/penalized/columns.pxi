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


cdef vectorized add_four(const Column* x, const double* a, double* v) noexcept nogil:
    """v += the sum of a[k] x[k]. Reading four dense columns at once keeps the memory busy."""
    cdef Py_ssize_t i
    cdef Column x0 = x[0], x1 = x[1], x2 = x[2], x3 = x[3]
    cdef double a0 = a[0], a1 = a[1], a2 = a[2], a3 = a[3]
    for i in range(x0.size):
        v[i] += (a0 * x0.values[i] + a1 * x1.values[i]) + (a2 * x2.values[i] + a3 * x3.values[i])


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
    cdef double filled  # the share of cells that are stored
    cdef Column* table  # an entry's `values` is NULL until the column is first needed

    cdef int set_shape(self, Py_ssize_t n, Py_ssize_t p) except -1:
        cdef Py_ssize_t i
        cdef double* ones = self.doubles(n)
        for i in range(n):
            ones[i] = 1
        self.n, self.p, self.filled = n, p, 1
        self.table = <Column*>self.allocate((p + 1) * sizeof(Column), True)
        self.table[p] = Column(ones, NULL, n)
        return 0

    cdef int load(self, Py_ssize_t j) except -1 nogil:
        """Make `table[j]` ready."""
        return 0

    cdef void arrange(
        self, Py_ssize_t* variables, Py_ssize_t count, Py_ssize_t* space
    ) noexcept nogil:
        """Put variables in the order in which their columns are quickest to read."""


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

    cdef const double[::1] values
    cdef const int32_t[::1] rows
    cdef const Py_ssize_t[::1] starts
    # Copies of the columns in most use, side by side.
    cdef double* packed_values
    cdef int32_t* packed_rows

    def __init__(self, values, rows, starts, Py_ssize_t n):
        """The arrays must have one spare entry at the end."""
        self.values, self.rows, self.starts = values, rows, starts
        self.set_shape(n, len(starts) - 1)
        self.filled = len(values) / (<double>n * len(starts))
        self.packed_values = <double*>self.allocate(len(values) * sizeof(double), False)
        self.packed_rows = <int32_t*>self.allocate(len(values) * sizeof(int32_t), False)
        self.unpack()

    cdef void unpack(self) noexcept nogil:
        cdef Py_ssize_t j, start
        for j in range(self.p):
            start = self.starts[j]
            self.table[j] = Column(
                &self.values[start], &self.rows[start], self.starts[j + 1] - start
            )

    cdef void arrange(
        self, Py_ssize_t* variables, Py_ssize_t count, Py_ssize_t* space
    ) noexcept nogil:
        """Sort by length and pack. Short loops then end predictably, and memory is read in order.

        That makes a product three times as quick.
        """
        cdef Py_ssize_t i, j, size, used = 0
        cdef Py_ssize_t[66] place  # a counting sort, in which lengths past 64 are all alike
        cdef Column x
        memset(place, 0, sizeof(place))
        memcpy(space, variables, count * sizeof(Py_ssize_t))
        for i in range(count):
            place[min(self.table[space[i] % (self.p + 1)].size, 64) + 1] += 1
        for size in range(65):
            place[size + 1] += place[size]
        for i in range(count):
            size = min(self.table[space[i] % (self.p + 1)].size, 64)
            variables[place[size]] = space[i]
            place[size] += 1

        self.unpack()
        for i in range(count):
            j = variables[i] % (self.p + 1)
            x = self.table[j]
            if j < self.p and x.values == &self.values[self.starts[j]]:  # classes share columns
                memcpy(self.packed_values + used, x.values, x.size * sizeof(double))
                memcpy(self.packed_rows + used, x.rows, x.size * sizeof(int32_t))
                self.table[j] = Column(self.packed_values + used, self.packed_rows + used, x.size)
                used += x.size
