# A Newton step on the free variables, where the objective is smooth.
#
# With the support and its signs known, the lasso is a linear system, and one step solves it
# exactly. A variable that the step would carry through zero or a bound stops there.
#
# Invariant: the objective never rises. Arrays here run over the free variables, in their order.
#
# Sources: Osborne, Presnell and Turlach (2000) for active sets; Bertsekas (1982) for projected
# Newton steps; Hestenes and Stiefel (1952) for conjugate gradients.

cdef enum Step:
    WHOLE  # the full step was taken
    CLIPPED  # so it was, but some variables stopped early
    SHORTENED


@cython.final
cdef class Newton(Arena):
    cdef Quadratic model
    cdef Penalty penalty
    cdef Support support
    cdef Variables free
    cdef double* start
    cdef double* start_slope
    cdef double* direction
    cdef double* residual
    cdef double* eased  # the residual, preconditioned
    cdef double* search
    cdef double* product
    cdef double* ridge  # the penalty's part of the Hessian's diagonal
    cdef double* ease  # one over the whole diagonal
    cdef double travelled  # the size of all moves so far, which bounds the model's rounding drift

    def __init__(self, Quadratic model, Penalty penalty):
        cdef Py_ssize_t size = penalty.size
        self.model, self.penalty, self.support = model, penalty, Support(model, penalty)
        self.free = self.support.free
        self.start = <double*>self.allocate(9 * size * sizeof(double), False)
        self.start_slope, self.direction = self.start + size, self.start + 2 * size
        self.residual, self.eased = self.start + 3 * size, self.start + 4 * size
        self.search, self.product = self.start + 5 * size, self.start + 6 * size
        self.ridge, self.ease = self.start + 7 * size, self.start + 8 * size

    cdef int step(
        self, Variables working, double* b, double tolerance, double reduction, Watch* watch
    ) except -1 nogil:
        """Move b, whose slopes must be current and are left so on the free variables.

        An iterative solve stops at `tolerance`, or at `reduction` times its first residual.
        """
        self.support.update(working, b, watch)
        cdef Py_ssize_t i, v, count = self.free.count
        cdef double pull = 0
        for i in range(count):
            v = self.free.items[i]
            if self.penalty.first[v] == v:
                pull = self.penalty.pull(v, b + v)
            self.start[i], self.start_slope[i] = b[v], self.model.slope[v]
            self.residual[i] = self.model.slope[v] - pull * b[v]
        if count == 0:
            return WHOLE
        if self.support.is_exact():
            memcpy(self.direction, self.residual, count * sizeof(double))
            cholesky.solve(&self.support.factor, self.direction)
        else:
            self.conjugate_gradients(
                max(tolerance, reduction * largest(self.residual, count)), watch
            )
        tick(watch, self.support.product_cost)
        return self.line_search(b)

    cdef int conjugate_gradients(self, double target, Watch* watch) except -1 nogil:
        cdef Py_ssize_t i, v, iteration, count = self.free.count
        cdef double energy = 0, previous, bend, t, price = self.support.price()
        cdef double cost = self.support.product_cost + <double>self.support.factor.size**2
        for i in range(count):
            v = self.free.items[i]
            self.ridge[i] = self.penalty.lam * self.penalty.l2[v] + self.model.jitter
            if not self.support.factored:
                self.ease[i] = 1 / (self.model.curvature(self.penalty.first[v]) + self.ridge[i])
        memset(self.direction, 0, count * sizeof(double))
        memset(self.search, 0, count * sizeof(double))
        for iteration in range(1000):
            self.precondition()
            previous, energy = energy, blas.dot(count, self.residual, self.eased)
            t = energy / previous if iteration else 0
            for i in range(count):
                self.search[i] = self.eased[i] + t * self.search[i]
            self.multiply()
            bend = blas.dot(count, self.search, self.product)
            if not (bend > 0 and energy > 0):
                break
            blas.axpy(count, energy / bend, self.search, self.direction)
            blas.axpy(count, -energy / bend, self.product, self.residual)
            self.support.rent += cost if iteration else 0
            self.support.iterations += not self.support.factored
            tick(watch, cost)
            if largest(self.residual, count) <= target or iteration > 10 + 3 * price / cost:
                break
        return 0

    cdef void precondition(self) noexcept nogil:
        """Solve with the factor, or else with the Hessian's diagonal and the groups' own part."""
        if self.support.factored:
            memcpy(self.eased, self.residual, self.free.count * sizeof(double))
            cholesky.solve(&self.support.factor, self.eased)
            return
        multiply_rows(self.residual, self.ease, self.free.count, self.eased)
        if self.penalty.has_groups:
            self.add_bends(self.eased, self.eased, True)

    cdef void add_bends(self, const double* d, double* out, bint inverse) noexcept nogil:
        """Add to `out` each group's penalty Hessian times d; it acts only across the group.

        With `inverse`, shrink that part of d instead, as the Hessian would add to the diagonal.
        """
        cdef Py_ssize_t i, v, width, at = 0
        cdef double size, bend, along
        while at < self.free.count:
            v = self.free.items[at]
            width = self.penalty.width[v]
            if width > 1 and self.penalty.has_kink(v):
                size = length(self.start + at, width)
                bend = self.penalty.lam * self.penalty.l1[v] / size
                if inverse:
                    bend = -bend / (bend + 1 / self.ease[at])
                along = block_dot(self.start + at, d + at, width) / size**2
                for i in range(at, at + width):
                    out[i] += bend * (d[i] - along * self.start[i])
            at += width

    cdef void multiply(self) noexcept nogil:
        """product = (the Hessian of model and penalty) search."""
        cdef Py_ssize_t i
        self.model.multiply(self.free.items, self.free.count, self.search, self.product)
        for i in range(self.free.count):
            self.product[i] += self.ridge[i] * self.search[i]
        if self.penalty.has_groups:
            self.add_bends(self.search, self.product, False)

    cdef Step line_search(self, double* b) noexcept nogil:
        """Try the whole step, then halves. Without groups, it is safe up to the first stop."""
        cdef Py_ssize_t v, attempt, at = 0
        cdef double t = 1, first_stop = INFINITY
        while at < self.free.count:
            v = self.free.items[at]
            if self.penalty.stops(v, self.start + at, self.direction + at, 1):
                t = min(t, self.penalty.reach(v, self.start + at, self.direction + at))
                first_stop = t
            at += self.penalty.stride(v)
        if t < 1 and not self.is_wild():
            t = 1
        for attempt in range(12):
            self.go(b, t)
            if (t <= first_stop and not self.penalty.has_groups) or self.rise(b) <= 0:
                return SHORTENED if t < 1 else CLIPPED if first_stop <= 1 else WHOLE
            if t > first_stop and (attempt > 2 or t / 2 < first_stop):
                t = first_stop
            else:
                t /= 2
        self.go(b, 0)
        return SHORTENED

    cdef bint is_wild(self) noexcept nogil:
        """Whether the step is enormous, as it is when the free columns are dependent."""
        cdef Py_ssize_t count = self.free.count
        return largest(self.direction, count) > 1e3 * (
            largest(self.start, count) + largest(self.start_slope, count) / self.model.scale
        )

    cdef void go(self, double* b, double t) noexcept nogil:
        """Move b, and the model with it, to a share t of the step."""
        cdef Py_ssize_t i, v, at = 0
        cdef double* moved = self.search
        cdef double* change = self.product
        while at < self.free.count:
            v = self.free.items[at]
            self.penalty.advance(v, self.start + at, self.direction + at, t, moved + at)
            at += self.penalty.stride(v)
        for i in range(self.free.count):
            v = self.free.items[i]
            change[i], b[v] = moved[i] - b[v], moved[i]
        self.travelled += largest(change, self.free.count)
        self.model.move(self.free.items, self.free.count, change)
        self.model.refresh(self.free.items, self.free.count)

    cdef double rise(self, const double* b) noexcept nogil:
        """The objective's change since `start`. For a quadratic, the trapezium rule is exact."""
        cdef Py_ssize_t i, v
        cdef double total = 0
        for i in range(self.free.count):
            v = self.free.items[i]
            total -= (b[v] - self.start[i]) * (self.start_slope[i] + self.model.slope[v]) / 2
            if self.penalty.first[v] == v:
                total += self.penalty.rise(v, self.start + i, b + v)
        return total
