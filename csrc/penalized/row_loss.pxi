# The loss of any family, from the rows.
#
# Its model is usually the columns and their current weights. With `explicit`, for tall data, the
# Hessian is formed only now and then, and corrected between times from the change in the slopes;
# an iteration is then a single pass over the data.

@cython.final
cdef class RowLoss(Loss):
    cdef Weighted rows
    cdef Gram gram
    cdef Family family
    cdef const double[::1] y, weights, offset
    cdef Py_ssize_t size
    cdef double last_value
    # The rows are cut into pieces, each with its own sums, which `run` may give to threads.
    cdef object run, poll
    cdef Py_ssize_t pieces
    cdef double* piece_values
    cdef double* piece_slopes
    cdef double* piece_hessians
    cdef double* values  # of the working variables, at the point being evaluated
    cdef Variables working
    # For the explicit Hessian: the last accepted point and its slopes, and work space.
    cdef double* old_b
    cdef double* old_slope
    cdef double* step
    cdef double* fall
    cdef Py_ssize_t* every
    cdef double rent

    def __init__(
        self, Columns columns, str family, y, weights, offset, sketch, bint explicit,
        Py_ssize_t pieces, run, poll,
    ):
        """`y` has a part for each class, and `weights` sum to 1."""
        cdef Py_ssize_t v, size, classes = len(y) // columns.n
        self.family, self.is_quadratic = family_named(family), family == "gaussian"
        self.y, self.weights, self.offset = y, weights, offset
        self.model = self.rows = Weighted(columns, classes)
        self.screen = Screen(self.rows, weights, sketch)
        self.size = size = (columns.p + 1) * classes
        self.pieces, self.run, self.poll = pieces, run, poll
        self.piece_values, self.piece_slopes = self.doubles(pieces), self.doubles(pieces * size)
        self.values, self.learns = self.doubles(size), explicit
        if explicit:
            self.model = self.gram = Gram(size)
            self.gram.matrix = self.doubles(size * size)
            self.piece_hessians = self.doubles(pieces * size * size)
            self.old_b, self.old_slope = self.doubles(size), self.doubles(size)
            self.step, self.fall = self.doubles(size), self.doubles(size)
            self.every = self.indices(size)
            for v in range(size):
                self.every[v] = v
                columns.load(v % (columns.p + 1))

    cdef int admit(self, Py_ssize_t v, bint screened) except -1 nogil:
        self.model.slope[v] = self.rows.slope[v] if screened else self.screen.slope(v)
        if self.learns:
            self.old_slope[v] = self.model.slope[v]
        return 0

    cdef double evaluate(self, const double* b, Variables working, Watch* watch) except? -1 nogil:
        cdef Py_ssize_t i, piece
        cdef double work = self.rows.n * (working.count + 30.0 * self.rows.classes)
        for i in range(working.count):
            self.values[i] = b[working.items[i]]
        if self.working is not working:
            with gil:
                self.working = working
        if self.pieces > 1 and work > 1e6:
            with gil:
                self.run(self.evaluate_on_thread, range(self.pieces))
        else:
            for piece in range(self.pieces):
                self.evaluate_piece(piece)
        tick(watch, work)
        self.last_value = 0
        for piece in range(self.pieces):
            self.last_value += self.piece_values[piece]
        return self.last_value

    def evaluate_on_thread(self, Py_ssize_t piece):
        with nogil:
            self.evaluate_piece(piece)

    cdef void evaluate_piece(self, Py_ssize_t piece) noexcept nogil:
        """Take the rows in runs short enough that the second read of X comes from the cache."""
        cdef Py_ssize_t n = self.rows.n, run = 2048 if self.rows.columns.dense else n
        cdef Py_ssize_t start = n * piece // self.pieces, end = n * (piece + 1) // self.pieces
        cdef double* slopes = self.piece_slopes + piece * self.size
        memset(slopes, 0, self.working.count * sizeof(double))
        self.piece_values[piece] = 0
        while start < end:
            self.piece_values[piece] += self.evaluate_rows(start, min(start + run, end), slopes)
            start += run

    cdef double evaluate_rows(
        self, Py_ssize_t start, Py_ssize_t stop, double* slopes
    ) noexcept nogil:
        cdef Py_ssize_t k, count = stop - start, n = self.rows.n
        cdef double* link = self.rows.image + start
        cdef double* residual = self.rows.residual + start
        for k in range(self.rows.classes):
            if self.offset is None:
                memset(link + k * n, 0, count * sizeof(double))
            else:
                memcpy(link + k * n, &self.offset[start], count * sizeof(double))
        self.rows.add_columns(
            self.working.items, self.working.count, self.values, start, stop, self.rows.image
        )
        cdef Rows rows
        rows.count, rows.classes, rows.stride = count, self.rows.classes, n
        rows.y, rows.weight = &self.y[start], &self.weights[start]
        rows.link, rows.residual, rows.curvature = link, residual, self.rows.now.weight + start
        rows.chance = self.rows.now.chance + start if rows.classes > 1 else <double*>NULL
        self.family(rows)
        self.rows.add_inner_products(
            self.working.items, self.working.count, self.rows.residual, start, stop, slopes
        )
        return blas.dot(count, &self.weights[start], link)

    cdef int accept(
        self, const double* b, Variables working, bint slow, Watch* watch
    ) except -1 nogil:
        cdef Py_ssize_t i, v, piece
        cdef double* slope = self.model.slope
        for i in range(working.count):
            v = working.items[i]
            slope[v] = 0
            for piece in range(self.pieces):
                slope[v] += self.piece_slopes[i + piece * self.size]
        cdef double old_scale = self.model.scale
        self.model.set_scale(self.mean_curvature(), self.rows.classes)
        if not self.learns:
            self.rows.version += not self.is_quadratic
            return 0

        for i in range(working.count):
            v = working.items[i]
            self.step[i], self.fall[i] = b[v] - self.old_b[v], self.old_slope[v] - slope[v]
            self.old_b[v], self.old_slope[v] = b[v], slope[v]
        # Rent, in passes over one column, is paid for each iteration that a fresh Hessian might
        # have saved. Its price is size**2 / 2 such passes, at a matrix product's discount.
        self.rent += slow * (working.count + 10.0)
        if self.gram.version == 0 or self.rent >= self.size * (self.size / 20.0 + 1):
            self.form_hessian(watch)
        else:
            self.gram.stretch(self.gram.scale / old_scale)
            self.gram.learn(working, self.step, self.fall)
        return 0

    cdef double mean_curvature(self) noexcept nogil:
        cdef Py_ssize_t k, n = self.rows.n
        cdef Curvature w = self.rows.now
        cdef double total = 0
        for k in range(self.rows.classes):
            total += inner(self.rows.columns.table[self.rows.columns.p], w.weight + k * n)
            if self.rows.classes > 1:
                total -= blas.dot(n, w.weight + k * n, w.chance + k * n)
        return max(total / self.rows.classes, 1e-12 if self.rows.classes > 1 else 1e-200)

    cdef int form_hessian(self, Watch* watch) except -1 nogil:
        cdef Py_ssize_t i, j, piece, size = self.size
        cdef double* matrix = self.gram.matrix
        self.rows.freeze()
        if self.pieces > 1:
            with gil:
                self.run(self.hessian_on_thread, range(self.pieces))
        else:
            self.hessian_piece(0, watch)
        for piece in range(1, self.pieces):
            for i in range(size * size):
                self.piece_hessians[i] += self.piece_hessians[i + piece * size * size]
        for j in range(size):
            for i in range(j, size):
                matrix[i + j * size] = matrix[j + i * size] = self.piece_hessians[i + j * size]
        self.gram.version, self.rent = self.gram.version + 1, 0
        return 0

    def hessian_on_thread(self, Py_ssize_t piece):
        cdef Watch watch = start_watch(self.poll)
        with nogil:
            self.hessian_piece(piece, &watch)

    cdef int hessian_piece(self, Py_ssize_t piece, Watch* watch) except -1 nogil:
        cdef Py_ssize_t n = self.rows.n, size = self.size
        return self.rows.entries_by_panels(
            self.every, 0, size, self.piece_hessians + piece * size * size, size,
            n * piece // self.pieces, n * (piece + 1) // self.pieces, watch,
        )

    cdef double value(self, const double* b) noexcept nogil:
        if not self.is_quadratic:
            return self.last_value
        cdef Py_ssize_t i
        cdef double total = 0
        for i in range(self.rows.n):
            total += self.rows.residual[i] ** 2 * self.screen.inverse_weight[i]
        return total / 2
