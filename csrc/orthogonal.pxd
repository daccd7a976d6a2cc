# Gram-Schmidt, one vector at a time. A basis is `count` vectors of one length, end to end.
#
# Source: Giraud, Langou and Rozloznik (2005): two passes are enough to keep it orthogonal.

from libc.math cimport sqrt

cimport blas


cdef inline void project_out(
    const double* basis, Py_ssize_t count, Py_ssize_t length, double* x
) noexcept nogil:
    """Take from x its part along each basis vector."""
    cdef Py_ssize_t i
    for i in range(count):
        blas.axpy(length, -blas.dot(length, basis + i * length, x), basis + i * length, x)


cdef inline bint extend(
    double* basis, Py_ssize_t count, Py_ssize_t length, double tolerance
) noexcept nogil:
    """Make the vector stored after the basis its next member, unless too little of it is new."""
    cdef Py_ssize_t i
    cdef double* x = basis + count * length
    project_out(basis, count, length, x)
    project_out(basis, count, length, x)
    cdef double norm = sqrt(blas.dot(length, x, x))
    if norm <= tolerance:
        return False
    norm = 1 / norm
    for i in range(length):
        x[i] *= norm
    return True
