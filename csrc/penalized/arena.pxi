# Work space that is freed with the object that asked for it, and lists of variables.

cdef class Arena:
    cdef void** newest  # each allocation starts with a pointer to the one before

    cdef void* allocate(self, Py_ssize_t size, bint zeroed) except NULL nogil:
        """`size` bytes, starting on a cache line."""
        cdef void** block = <void**>(calloc(size + 72, 1) if zeroed else malloc(size + 72))
        if block == NULL:
            with gil:
                raise MemoryError()
        block[0], self.newest = self.newest, block
        return <void*>((<size_t>block + 71) & ~<size_t>63)

    cdef double* doubles(self, Py_ssize_t count) except NULL nogil:
        return <double*>self.allocate(count * sizeof(double), True)

    cdef Py_ssize_t* indices(self, Py_ssize_t count) except NULL nogil:
        return <Py_ssize_t*>self.allocate(count * sizeof(Py_ssize_t), True)

    def __dealloc__(self):
        cdef void** block
        while self.newest != NULL:
            block, self.newest = self.newest, <void**>self.newest[0]
            free(block)


@cython.final
cdef class Variables(Arena):
    """A set of variables in their order of entry. A block's variables are adjacent."""

    cdef Py_ssize_t* items
    cdef Py_ssize_t count
    cdef char* has

    def __init__(self, Py_ssize_t capacity):
        self.items = self.indices(capacity)
        self.has = <char*>self.allocate(capacity, True)

    cdef inline void add(self, Py_ssize_t first, Py_ssize_t width) noexcept nogil:
        cdef Py_ssize_t v
        for v in range(first, first + width):
            if not self.has[v]:
                self.items[self.count], self.has[v] = v, True
                self.count += 1

    cdef void close_gaps(self) noexcept nogil:
        """Remove the items whose `has` flag has been cleared."""
        cdef Py_ssize_t i, kept = 0
        for i in range(self.count):
            self.items[kept] = self.items[i]
            kept += self.has[self.items[i]]
        self.count = kept

    cdef void sort(self, Py_ssize_t capacity) noexcept nogil:
        """List the variables that are flagged, in ascending order."""
        cdef Py_ssize_t v
        self.count = 0
        for v in range(capacity):
            self.items[self.count] = v
            self.count += self.has[v]


cdef inline double largest(const double* values, Py_ssize_t count) noexcept nogil:
    """The largest magnitude."""
    return fabs(values[blas.iamax(count, values) if count > 1 else 0]) if count else 0
