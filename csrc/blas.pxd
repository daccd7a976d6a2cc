# SciPy's BLAS with arguments passed by value. Matrices are column-major, as in BLAS:
# entry (i, j) of `a` is a[i + j * lda]. Each dimension must be below 2**31.

from scipy.linalg cimport cython_blas as fortran


cdef inline double dot(int n, const double* x, const double* y) noexcept nogil:
    """x'y."""
    cdef int one = 1
    return fortran.ddot(&n, <double*>x, &one, <double*>y, &one)


cdef inline void axpy(int n, double alpha, const double* x, double* y) noexcept nogil:
    """y += alpha x."""
    cdef int one = 1
    fortran.daxpy(&n, &alpha, <double*>x, &one, y, &one)


cdef inline Py_ssize_t iamax(int n, const double* x) noexcept nogil:
    """The position of the largest magnitude."""
    cdef int one = 1
    return max(fortran.idamax(&n, <double*>x, &one) - 1, 0)


cdef inline void symv(
    int n, double alpha, const double* a, const double* x, double* y
) noexcept nogil:
    """y += alpha A x for a symmetric n x n matrix A, of which the lower triangle is read."""
    cdef char lower = b"L"
    cdef int one = 1
    cdef double beta = 1
    fortran.dsymv(&lower, &n, &alpha, <double*>a, &n, <double*>x, &one, &beta, y, &one)


cdef inline void rot(int n, double* x, double* y, double c, double s) noexcept nogil:
    """(x, y) = (c x + s y, c y - s x)."""
    cdef int one = 1
    fortran.drot(&n, x, &one, y, &one, &c, &s)


cdef inline void gemv(
    char trans, int m, int n, double alpha, const double* a, int lda,
    const double* x, double beta, double* y,
) noexcept nogil:
    """y = alpha A x + beta y for an m x n matrix A; with trans 'T', A' in place of A."""
    cdef int one = 1
    fortran.dgemv(&trans, &m, &n, &alpha, <double*>a, &lda, <double*>x, &one, &beta, y, &one)


cdef inline void gemm(
    char trans_a, char trans_b, int m, int n, int k, double alpha,
    const double* a, int lda, const double* b, int ldb, double beta, double* c, int ldc,
) noexcept nogil:
    """C = alpha A B + beta C, where C is m x n and k is the inner dimension."""
    fortran.dgemm(
        &trans_a, &trans_b, &m, &n, &k, &alpha, <double*>a, &lda, <double*>b, &ldb, &beta, c, &ldc
    )


cdef inline void syrk(
    char trans, int n, int k, double alpha, const double* a, int lda,
    double beta, double* c, int ldc,
) noexcept nogil:
    """The lower triangle of C = alpha A A' + beta C; with trans 'T', of A'A. C is n x n."""
    cdef char lower = b"L"
    fortran.dsyrk(&lower, &trans, &n, &k, &alpha, <double*>a, &lda, &beta, c, &ldc)


cdef inline void trsv(char trans, int n, const double* a, int lda, double* x) noexcept nogil:
    """Solve L z = x in place for lower-triangular L; with trans 'T', L'z = x."""
    cdef char lower = b"L", general = b"N"
    cdef int one = 1
    fortran.dtrsv(&lower, &trans, &general, &n, <double*>a, &lda, x, &one)


cdef inline void trsm(
    char side, char trans, int m, int n, const double* a, int lda, double* b, int ldb,
) noexcept nogil:
    """Solve L Z = B (side 'L') or Z L = B (side 'R') in place. B is m x n."""
    cdef char lower = b"L", general = b"N"
    cdef double one = 1
    fortran.dtrsm(&side, &lower, &trans, &general, &m, &n, &one, <double*>a, &lda, b, &ldb)
