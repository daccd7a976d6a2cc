# The free variables, and a Cholesky factor of the objective's Hessian on them.
#
# Invariant: while `factored`, the factor covers the free variables in their order. It is exact
# for a Gaussian lasso. Otherwise the Hessian drifts from it (with the weights, the ridge term or
# a group's direction), and it serves to precondition conjugate gradients.
#
# When to factor afresh is the ski-rental problem: rent (iterate) until that has cost as much as
# buying (factoring). A support so large or sparse that the factor's upkeep costs more than
# iterating goes without one.

cdef Py_ssize_t LARGEST_FACTOR = 10000


@cython.final
cdef class Support(Arena):
    cdef Quadratic model
    cdef Penalty penalty
    cdef Variables free
    cdef Cholesky factor
    cdef bint factored
    cdef Py_ssize_t version  # the model's version, and lambda, when the factor was started
    cdef double lam
    cdef double product_cost
    cdef double rent  # work spent iterating since then
    cdef double disorder, iterations  # changes and products since the variables were arranged
    cdef double bare_cost  # what a solve without a factor has been seen to cost

    def __init__(self, Quadratic model, Penalty penalty):
        self.model, self.penalty, self.free = model, penalty, Variables(penalty.size)
        self.factored, self.version = True, -1

    def __dealloc__(self):
        free(self.factor.lower)

    cdef inline bint is_exact(self) noexcept nogil:
        return (
            self.factored and self.version == self.model.version and not self.penalty.has_groups
            and (self.lam == self.penalty.lam or not self.penalty.has_ridge)
        )

    cdef int update(self, Variables working, const double* b, Watch* watch) except -1 nogil:
        """Follow the point b."""
        cdef Py_ssize_t i = 0, v, old_count = self.free.count, leaving = 0
        for i in range(old_count):
            v = self.penalty.first[self.free.items[i]]
            if not (working.has[v] and self.penalty.is_free(v, b + v)):
                self.free.has[self.free.items[i]] = False
                leaving += 1
        if self.factored and leaving * 3.0 * old_count > self.cost_per_variable(old_count) * 10:
            self.factor.size = 0  # starting again is cheaper than so many deletions
        for i in range(self.factor.size - 1, -1, -1):
            if not self.free.has[self.free.items[i]]:
                cholesky.remove(&self.factor, i)
                tick(watch, <double>old_count * old_count)
        self.free.close_gaps()

        i = 0
        while i < working.count:
            v = working.items[i]
            if not self.free.has[v] and self.penalty.is_free(v, b + v):
                self.free.add(v, self.penalty.width[v])
            i += self.penalty.stride(v)

        self.product_cost = self.model.product_cost(self.free.items, self.free.count)
        self.rent_or_buy(leaving)
        if self.factored:
            return self.extend(b, watch)
        self.disorder += self.free.count - old_count + 2 * leaving
        if self.disorder * self.iterations > 2 * self.free.count:
            self.model.arrange(self.free.items, self.free.count)
            self.disorder = self.iterations = 0
        return 0

    cdef inline double cost_per_variable(self, Py_ssize_t count) noexcept nogil:
        return self.model.row_cost(self.free.items, count) / 2 + <double>count * count / 40

    cdef inline double price(self) noexcept nogil:
        """The cost of a fresh factor."""
        if self.free.count > LARGEST_FACTOR:
            return INFINITY
        return self.free.count * self.cost_per_variable(self.free.count)

    cdef void rent_or_buy(self, Py_ssize_t leaving) noexcept nogil:
        cdef double count = self.free.count, entering = count - self.factor.size
        cdef double price = self.price(), upkeep
        cdef double without = self.model.bare_products * self.product_cost
        if not self.factored:
            if self.rent >= 3 * price:
                self.factored, self.bare_cost = True, max(self.bare_cost, 3 * self.rent)
            return
        upkeep = 2 * price * entering / max(count, 1.0) + (leaving + 1) * count * count / 2
        if not self.is_exact():
            if self.rent + 2 * (self.product_cost + count * count) >= price or (
                entering and self.version != self.model.version and not self.model.remembers
            ):
                self.factor.size, upkeep = 0, 5 * price  # it will soon be stale again
        if price == INFINITY or upkeep > max(without, self.bare_cost):
            self.factored, self.factor.size, self.rent = False, 0, 0

    cdef int extend(self, const double* b, Watch* watch) except -1 nogil:
        """Add the free variables that the factor lacks."""
        cdef Py_ssize_t start = self.factor.size, count = self.free.count
        if start == 0:
            self.version, self.lam, self.rent = self.model.version, self.penalty.lam, 0
            self.model.freeze()
        if start == count:
            return 0
        self.reserve(count)
        self.model.entries(
            self.free.items, start, count, self.factor.lower, self.factor.capacity, watch
        )
        self.add_penalty(b, start)
        while self.factor.size < count:
            cholesky.absorb(&self.factor, count, self.model.jitter / 2)
            tick(watch, 10.0 * count * count)
        return 0

    cdef void add_penalty(self, const double* b, Py_ssize_t at) noexcept nogil:
        """Add the penalty's Hessian to the new rows. A group's is l1 (I - b b' / |b|^2) / |b|."""
        cdef Py_ssize_t i, j, v, width, stride = self.factor.capacity
        cdef double* corner
        cdef double bend, size
        while at < self.free.count:
            v = self.free.items[at]
            width, corner = self.penalty.width[v], self.factor.lower + at + at * stride
            for i in range(width):
                corner[i + i * stride] += self.lam * self.penalty.l2[v] + self.model.jitter
            if width > 1 and self.penalty.has_kink(v):
                size = length(b + v, width)
                bend = self.penalty.lam * self.penalty.l1[v] / size
                for j in range(width):
                    for i in range(j, width):
                        corner[i + j * stride] += bend * ((i == j) - b[v + i] * b[v + j] / size**2)
            at += width

    cdef int reserve(self, Py_ssize_t count) except -1 nogil:
        if count <= self.factor.capacity:
            return 0
        # An odd multiple of 8 keeps columns from competing for the same cache sets.
        cdef Py_ssize_t j, capacity = min(max(2 * count, 64), self.penalty.size) // 16 * 16 + 24
        cdef double* lower = <double*>malloc(capacity * capacity * sizeof(double))
        if lower == NULL:
            with gil:
                raise MemoryError()
        for j in range(self.factor.size):
            memcpy(
                lower + j + j * capacity, self.factor.lower + j + j * self.factor.capacity,
                (self.factor.size - j) * sizeof(double),
            )
        free(self.factor.lower)
        self.factor.lower, self.factor.capacity = lower, capacity
        return 0
