# A Cholesky factor that follows a symmetric matrix as variables enter and leave it.
#
# Invariant: the leading `size` x `size` lower triangle of `lower` is L, with a positive
# diagonal, and L L' is the matrix of the variables now in, in their order of entry. An update
# costs size**2 operations where factoring afresh costs size**3 / 3.
#
# Source: Golub and Van Loan, Matrix Computations, on updating matrix factorizations.

from libc.math cimport sqrt
from libc.string cimport memmove

cimport blas


cdef struct Cholesky:
    double* lower  # column-major, capacity x capacity; the caller owns it
    Py_ssize_t capacity
    Py_ssize_t size


cdef inline void solve(const Cholesky* factor, double* x) noexcept nogil:
    """Overwrite x with the solution of L L' z = x."""
    blas.trsv(b"N", factor.size, factor.lower, factor.capacity, x)
    blas.trsv(b"T", factor.size, factor.lower, factor.capacity, x)


cdef inline double project(const Cholesky* factor, double* cross, double own) noexcept nogil:
    """Turn a newcomer's entries against the variables that are in into its row of L.

    Returns its squared pivot: the part of its diagonal entry `own` that they do not explain.
    """
    blas.trsv(b"N", factor.size, factor.lower, factor.capacity, cross)
    return own - blas.dot(factor.size, cross, cross)


cdef inline void append(Cholesky* factor, const double* row, double pivot_squared) noexcept nogil:
    """Add the variable for which `project` gave this row and squared pivot."""
    cdef Py_ssize_t j, last = factor.size
    for j in range(last):
        factor.lower[last + j * factor.capacity] = row[j]
    factor.lower[last + last * factor.capacity] = sqrt(pivot_squared)
    factor.size += 1


cdef inline void absorb(Cholesky* factor, Py_ssize_t count, double least_pivot) noexcept nogil:
    """Add up to 48 of the variables whose rows of the matrix lie below the factor, up to `count`.

    This is `project` and `append` for several at once. No squared pivot falls below `least_pivot`.
    """
    cdef Py_ssize_t i, j, width, old = factor.size, stride = factor.capacity
    cdef Py_ssize_t new = min(count - old, <Py_ssize_t>48)
    cdef double* rows = factor.lower + old  # their upper triangle is used as work space
    cdef double* corner = rows + old * stride
    cdef double* column
    cdef double pivot
    # Solve against the factor by panels: for so few rows, one trsm would mostly be copying L.
    for j in range(0, old, 16):
        width, column = min(old - j, <Py_ssize_t>16), factor.lower + j + j * stride
        blas.trsm(b"R", b"T", new, width, column, stride, rows + j * stride, stride)
        blas.gemm(
            b"N", b"T", new, old + new - j - width, width, -1, rows + j * stride, stride,
            column + width, stride, 1, rows + (j + width) * stride, stride,
        )
    for j in range(new):
        column = corner + j * stride
        pivot = sqrt(max(column[j], least_pivot))
        column[j] = pivot
        for i in range(j + 1, new):
            column[i] /= pivot
        for i in range(j + 1, new):
            blas.axpy(new - i, -column[i], column + i, corner + i + i * stride)
    factor.size += new


cdef inline void remove(Cholesky* factor, Py_ssize_t position) noexcept nogil:
    """Take out the variable at `position`; later ones move up a place.

    Deleting its row leaves one entry above the diagonal in each later column. A Givens rotation
    of that column with the one before clears it.
    """
    cdef Py_ssize_t j, last = factor.size - 1
    cdef double* left
    cdef double* right
    cdef double length
    for j in range(position + 1):
        left = factor.lower + position + j * factor.capacity
        memmove(left, left + 1, (last - position) * sizeof(double))
    for j in range(position, last):
        left = factor.lower + j + j * factor.capacity
        right = left + factor.capacity
        memmove(right, right + 1, (last - j) * sizeof(double))
        length = sqrt(left[0] * left[0] + right[0] * right[0])
        blas.rot(last - j, left, right, left[0] / length, right[0] / length)
    factor.size = last
