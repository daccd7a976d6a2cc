# The quadratic model H = X'WX, held as the columns X and the rows' curvatures W.
#
# Invariant: `residual` is the model's weighted residual, so that a slope is one inner product.
# With K classes, variable k (p + 1) + j is column j in class k, vectors over rows have K parts,
# and each row's W is the K x K matrix diag(weight) - weight chance'.

cdef enum:
    PANEL = 256  # rows copied at a time for a matrix product
    BATCH = 256  # columns looked up at a time


cdef struct Curvature:
    double* weight
    double* chance  # NULL with one class


@cython.final
cdef class Weighted(Quadratic):
    cdef Columns columns
    cdef Py_ssize_t n, classes
    cdef double* residual
    cdef Curvature now, frozen
    cdef double* image  # work space over rows and classes
    cdef double* spare  # work space over rows, twice
    cdef double* totals  # work space over variables
    cdef bint by_fours
    cdef double* diagonal
    cdef Py_ssize_t* diagonal_version

    def __init__(self, Columns columns, Py_ssize_t classes):
        cdef Py_ssize_t size = (columns.p + 1) * classes, cells = columns.n * classes
        self.columns, self.n, self.classes = columns, columns.n, classes
        self.slope, self.diagonal = self.doubles(size), self.doubles(size)
        self.diagonal_version, self.totals = self.indices(size), self.doubles(size)
        self.by_fours = columns.dense and classes == 1
        # Columns that seldom share a row are nearly orthogonal, so iteration is quick.
        self.bare_products = min(max(1500 * columns.filled, 10.0), 100.0)
        self.residual, self.image = self.doubles(cells), self.doubles(cells)
        self.spare = self.doubles(2 * self.n)
        self.now.weight, self.frozen.weight = self.doubles(cells), self.doubles(cells)
        if classes > 1:
            self.now.chance, self.frozen.chance = self.doubles(cells), self.doubles(cells)
        self.is_lazy, self.remembers, self.version = True, True, 1

    cdef inline Column column(self, Py_ssize_t v) noexcept nogil:
        return self.columns.table[v if self.classes == 1 else v % (self.columns.p + 1)]

    cdef inline Py_ssize_t part(self, Py_ssize_t v) noexcept nogil:
        """Where the variable's class starts in a vector over rows."""
        return 0 if self.classes == 1 else v // (self.columns.p + 1) * self.n

    cdef inline void look_up(
        self, const Py_ssize_t* variables, Py_ssize_t count, Py_ssize_t start, Py_ssize_t stop,
        Column* found,
    ) noexcept nogil:
        """Find a batch of columns before using any, so that the waits for memory overlap."""
        cdef Py_ssize_t i
        for i in range(count):
            found[i] = some_rows(self.column(variables[i]), start, stop)

    cdef void add_columns(
        self, const Py_ssize_t* variables, Py_ssize_t count, const double* d,
        Py_ssize_t start, Py_ssize_t stop, double* out,
    ) noexcept nogil:
        """out += X d, on a range of rows."""
        cdef Py_ssize_t i, size, done, at = count
        cdef Py_ssize_t[BATCH] moving
        cdef double[BATCH] multiples
        cdef Column[BATCH] x
        while at > 0:  # backwards, to end where the next pass starts
            size = 0
            while at > 0 and size < BATCH:
                at -= 1
                moving[size], multiples[size] = variables[at], d[at]
                size += d[at] != 0
            self.look_up(moving, size, start, stop, x)
            done = size // 4 * 4 if self.by_fours else 0
            for i in range(0, done, 4):
                add_four(x + i, multiples + i, out + start)
            for i in range(done, size):
                add_multiple(x[i], multiples[i], out + start + self.part(moving[i]))

    cdef void add_inner_products(
        self, const Py_ssize_t* variables, Py_ssize_t count, const double* vector,
        Py_ssize_t start, Py_ssize_t stop, double* out,
    ) noexcept nogil:
        """out += X'vector, on a range of rows."""
        cdef Py_ssize_t i, size, at = 0
        cdef Column[BATCH] x
        while at < count:
            size = min(count - at, <Py_ssize_t>BATCH)
            self.look_up(variables + at, size, start, stop, x)
            for i in range(size):
                out[at + i] += inner(x[i], vector + start + self.part(variables[at + i]))
            at += size

    cdef void refresh(self, const Py_ssize_t* variables, Py_ssize_t count) noexcept nogil:
        cdef Py_ssize_t i
        memset(self.totals, 0, count * sizeof(double))
        self.add_inner_products(variables, count, self.residual, 0, self.n, self.totals)
        for i in range(count):
            self.slope[variables[i]] = self.totals[i]

    cdef double curvature(self, Py_ssize_t v) noexcept nogil:
        if self.diagonal_version[v] == self.version:
            return self.diagonal[v]
        cdef Column x = self.column(v)
        cdef Column wx = weighted_by(x, self.now.weight + self.part(v), self.spare)
        self.diagonal[v] = blas.dot(x.size, x.values, wx.values)
        if self.classes > 1:
            weighted_by(wx, self.now.chance + self.part(v), self.spare)
            self.diagonal[v] = max(self.diagonal[v] - blas.dot(x.size, x.values, self.spare), 0.0)
        self.diagonal_version[v] = self.version
        return self.diagonal[v]

    cdef void weighted_image(
        self, const Py_ssize_t* variables, Py_ssize_t count, const double* d, Curvature w
    ) noexcept nogil:
        """image = W X d."""
        cdef Py_ssize_t i, k, n = self.n
        cdef double* image = self.image
        cdef double* average = self.spare
        memset(image, 0, n * self.classes * sizeof(double))
        self.add_columns(variables, count, d, 0, n, image)
        if self.classes > 1:
            memset(average, 0, n * sizeof(double))
            for k in range(self.classes):
                for i in range(n):
                    average[i] += w.chance[i + k * n] * image[i + k * n]
            for k in range(self.classes):
                blas.axpy(n, -1, average, image + k * n)
        multiply_rows(image, w.weight, n * self.classes, image)

    cdef void move(
        self, const Py_ssize_t* variables, Py_ssize_t count, const double* step
    ) noexcept nogil:
        cdef Py_ssize_t k, at
        if count != 1:
            self.weighted_image(variables, count, step, self.now)
            for k in range(self.classes):
                blas.axpy(self.n, -1, self.image + k * self.n, self.residual + k * self.n)
            return
        # One sparse column must not cost a pass over all rows.
        at = self.part(variables[0])
        cdef Column wx = weighted_by(self.column(variables[0]), self.now.weight + at, self.spare)
        add_multiple(wx, -step[0], self.residual + at)
        for k in range(self.classes if self.classes > 1 else 0):
            at = k * self.n
            add_multiple(
                weighted_by(wx, self.now.chance + at, self.spare + self.n),
                step[0], self.residual + at,
            )

    cdef void multiply(
        self, const Py_ssize_t* variables, Py_ssize_t count, const double* d, double* product
    ) noexcept nogil:
        self.weighted_image(variables, count, d, self.now)
        memset(product, 0, count * sizeof(double))
        self.add_inner_products(variables, count, self.image, 0, self.n, product)

    cdef void arrange(self, Py_ssize_t* variables, Py_ssize_t count) noexcept nogil:
        self.columns.arrange(variables, count, <Py_ssize_t*>self.totals)

    cdef void freeze(self) noexcept nogil:
        memcpy(self.frozen.weight, self.now.weight, self.n * self.classes * sizeof(double))
        if self.classes > 1:
            memcpy(self.frozen.chance, self.now.chance, self.n * self.classes * sizeof(double))

    cdef int entries(
        self, const Py_ssize_t* variables, Py_ssize_t start, Py_ssize_t count,
        double* out, Py_ssize_t stride, Watch* watch,
    ) except -1 nogil:
        if self.columns.dense and count - start > 4:
            return self.entries_by_panels(variables, start, count, out, stride, 0, self.n, watch)
        cdef Py_ssize_t i, j
        cdef double one = 1, cost = self.product_cost(variables, count)
        for i in range(start, count):
            self.weighted_image(variables + i, 1, &one, self.frozen)
            memset(self.totals, 0, (i + 1) * sizeof(double))
            self.add_inner_products(variables, i + 1, self.image, 0, self.n, self.totals)
            for j in range(i + 1):
                out[i + j * stride] = self.totals[j]
            tick(watch, cost)
        return 0

    cdef int entries_by_panels(
        self, const Py_ssize_t* variables, Py_ssize_t start, Py_ssize_t count, double* out,
        Py_ssize_t stride, Py_ssize_t first_row, Py_ssize_t last_row, Watch* watch,
    ) except -1 nogil:
        """`entries` for dense columns, summed over a range of rows by matrix products."""
        cdef Py_ssize_t i, j
        for j in range(count):
            for i in range(max(j, start), count):
                out[i + j * stride] = 0
        self.add_panels(variables, start, count, out, stride, first_row, last_row, False, watch)
        if self.classes > 1:
            for j in range(count):
                for i in range(max(j, start), count):
                    if self.part(variables[i]) != self.part(variables[j]):
                        out[i + j * stride] = 0
            self.add_panels(variables, start, count, out, stride, first_row, last_row, True, watch)
        return 0

    cdef int add_panels(
        self, const Py_ssize_t* variables, Py_ssize_t start, Py_ssize_t count, double* out,
        Py_ssize_t stride, Py_ssize_t row, Py_ssize_t last_row, bint across_classes, Watch* watch,
    ) except -1 nogil:
        """Add Z'Z for Z = sqrt(weight) X; across classes, subtract it for sqrt(weight chance) X."""
        cdef Py_ssize_t i, j, k, height, new = count - start
        cdef double sign = -1 if across_classes else 1
        cdef double* root = <double*>malloc((self.classes + count) * PANEL * sizeof(double))
        if root == NULL:
            with gil:
                raise MemoryError()
        cdef double* panel = root + self.classes * PANEL
        try:
            while row < last_row:
                height = min(<Py_ssize_t>PANEL, last_row - row)
                for k in range(self.classes):
                    for i in range(height):
                        j = row + i + k * self.n
                        root[i + k * PANEL] = sqrt(
                            self.frozen.weight[j] * (self.frozen.chance[j] if across_classes else 1)
                        )
                for j in range(count):
                    weighted_by(
                        some_rows(self.column(variables[j]), row, row + height),
                        root + self.part(variables[j]) // self.n * PANEL, panel + j * PANEL,
                    )
                if start:
                    blas.gemm(
                        b"T", b"N", new, start, height, sign, panel + start * PANEL, PANEL,
                        panel, PANEL, 1, out + start, stride,
                    )
                blas.syrk(
                    b"T", new, height, sign, panel + start * PANEL, PANEL,
                    1, out + start + start * stride, stride,
                )
                row += height
                tick(watch, <double>height * new * count)
        finally:
            free(root)
        return 0

    cdef double product_cost(self, const Py_ssize_t* variables, Py_ssize_t count) noexcept nogil:
        cdef Py_ssize_t i
        cdef double cost = 3.0 * self.n * self.classes
        if self.columns.dense:
            return cost + 2.0 * self.n * count
        for i in range(count):
            cost += 8.0 * self.column(variables[i]).size + 20  # scattered reads are slower
        return cost

    cdef double row_cost(self, const Py_ssize_t* variables, Py_ssize_t count) noexcept nogil:
        if self.columns.dense:
            return 0.1 * self.n * count * min(self.classes, <Py_ssize_t>2)
        return self.product_cost(variables, count) / 2
