"""Branch and bound for the subsets of least RSS, among well-conditioned columns.

A node is a model and a list of its columns that are still free to leave, the most useful first.
Child i drops the i-th and keeps those before it for good, so each subset is met once, and the
largest subtrees lack the most useful columns.

Invariant: a node holds its free columns' coefficients b, and their block V of the inverse
cross-product of its model. Dropping a set J of them raises the RSS by b_J' inv(V_JJ) b_J, which is
at least the cost b_j^2 / V_jj of any one of them. It is also at least the sum over J of
b_j^2 / ceiling_j, if diag(ceiling) - V is positive semidefinite. V only shrinks down the tree, so
an ancestor's ceiling serves, until a subtree proves large enough to deserve its own. A child is cut
if, at every size that it can reach, one of these bounds is past the limit for that size.

Source: Furnival and Wilson (1974), Regressions by leaps and bounds; for the order, Hofmann, Gatu
and Kontoghiorghes (2007), Efficient algorithms for computing the best subset regression models.
"""

cimport cython
from libc.math cimport INFINITY

import numpy as np


cdef struct Free:
    double slope
    double variance  # its diagonal entry of V
    double reciprocal  # of its ceiling
    double cost  # the rise in RSS if it alone is dropped
    Py_ssize_t column
    Py_ssize_t above  # its place in the parent's list


cdef enum:
    NODES_PER_REPORT = 16384
    NODES_PER_CEILING = 2000


cdef inline double share(const Free* free) noexcept nogil:
    return free.slope * free.slope * free.reciprocal


@cython.final
cdef class Tree:
    """Level 0 holds the whole inverse; each later level holds one node of the current branch."""

    cdef Py_ssize_t p, nodes
    cdef Free[:, ::1] free
    cdef double[:, :, ::1] inverse  # V above its diagonal, each row filled only when needed
    cdef double[:, ::1] sums  # of the smallest b^2 / ceiling: none, one, two...
    cdef Py_ssize_t[:, ::1] needer  # the first free column that cannot stay without each
    cdef Py_ssize_t[::1] dropped
    cdef double[::1] pivot
    cdef const double[::1] limits
    cdef const unsigned char[:, ::1] needs
    cdef object ceiling, offer, report

    def __init__(self, inverse, ceiling, needs, limits, offer, report):
        cdef Py_ssize_t p = len(inverse)
        self.p, self.ceiling, self.needs, self.limits = p, ceiling, needs, limits
        self.offer, self.report = offer, report
        self.free = np.zeros((p + 2, p), dtype="f8, f8, f8, f8, intp, intp")
        stack = np.empty((p + 2, p, p))
        stack[0] = inverse
        self.inverse, self.sums, self.pivot = stack, np.zeros((p + 2, p + 1)), np.zeros(p)
        self.needer = np.zeros((p + 2, p), dtype=np.intp)
        self.dropped = np.zeros(p + 2, dtype=np.intp)

    cdef int visit(
        self, Py_ssize_t level, Py_ssize_t count, Py_ssize_t owed, double rss, Py_ssize_t parent
    ) except -1 nogil:
        """Search below a node, made by dropping the column at place `parent` one level up.

        Its first `owed` free columns have lost a column that they need, so they must go too.
        """
        cdef Free* free = &self.free[level, 0]
        cdef double* sums = &self.sums[level, 0]
        cdef Py_ssize_t i, m, size = self.p + 1 - level, filled = count
        cdef Py_ssize_t due = self.nodes + NODES_PER_CEILING
        cdef double room, widest = -INFINITY, spare = -INFINITY
        self.nodes += 1
        if self.nodes % NODES_PER_REPORT == 0:
            with gil:
                self.report(NODES_PER_REPORT)
        if owed:
            self.fill(level, count, 0, count, parent)
            for i in range(count):
                self.needer[level, i] = i
            return self.descend(level, count, 0, owed, rss)
        if rss < self.limits[size]:
            with gil:
                self.offer(np.array(self.dropped[1:level]), rss)

        self.sort(level, count)
        for i in range(count - 1, -1, -1):
            m = count - i  # child i is the first that can drop this many
            room = self.limits[size - m] - rss
            if room > free[i].cost and room > sums[m]:
                widest, spare = max(widest, room), max(spare, room - sums[m - 1])
            if free[i].cost < widest and share(&free[i]) < spare:
                if self.needs is not None and filled == count:
                    self.find_needers(level, count)
                self.fill(level, count, i, filled, parent)
                filled = i
                if self.needs is None or self.needer[level, i] == i:
                    if self.nodes > due:
                        with gil:
                            self.lower_ceiling(level, i + 1, count)
                    self.descend(level, count, i, 0, rss)
        return 0

    cdef int descend(
        self, Py_ssize_t level, Py_ssize_t count, Py_ssize_t i, Py_ssize_t owed, double rss
    ) except -1 nogil:
        """Visit child i."""
        cdef const Free* free = &self.free[level, 0]
        cdef const double* row = &self.inverse[level, i, 0]
        cdef Free* child = &self.free[level + 1, 0]
        cdef Py_ssize_t j, size = 0, owing = 0
        cdef double ratio, scale = 1 / free[i].variance
        for j in range(i + 1, count):
            if self.needs is not None and self.needer[level, j] < i:
                continue
            ratio = row[j] * scale
            child[size].slope = free[j].slope - ratio * free[i].slope
            child[size].variance = free[j].variance - ratio * row[j]
            child[size].reciprocal = free[j].reciprocal
            child[size].column, child[size].above = free[j].column, j
            if self.needs is not None and (j < owed or self.needs[free[j].column, free[i].column]):
                child[size], child[owing] = child[owing], child[size]
                owing += 1
            size += 1
        self.dropped[level] = free[i].column
        return self.visit(level + 1, size, owing, rss + free[i].slope * free[i].slope * scale, i)

    cdef lower_ceiling(self, Py_ssize_t level, Py_ssize_t start, Py_ssize_t stop):
        """Give the columns at these places a ceiling for their own block of V."""
        cdef Py_ssize_t j
        for j in range(start, stop):
            self.inverse[level, j, j] = self.free[level, j].variance
        upper = np.triu(self.inverse[level, start:stop, start:stop])
        cdef const double[::1] ceiling = self.ceiling(upper + np.triu(upper, 1).T)
        for j in range(start, stop):
            self.free[level, j].reciprocal = 1 / ceiling[j - start]

    cdef void sort(self, Py_ssize_t level, Py_ssize_t count) noexcept nogil:
        """Order the list and fill `sums`. The parent's order is nearly right, so insert."""
        cdef Free* free = &self.free[level, 0]
        cdef double* sums = &self.sums[level, 0]
        cdef Py_ssize_t i, j
        cdef Free item
        cdef double value
        for i in range(count):
            item, j = free[i], i
            item.cost = item.slope * item.slope / item.variance
            while j > 0 and free[j - 1].cost < item.cost:
                free[j] = free[j - 1]
                j -= 1
            free[j] = item
        for i in range(1, count + 1):
            value, j = share(&free[count - i]), i
            while sums[j - 1] > value:
                sums[j] = sums[j - 1]
                j -= 1
            sums[j] = value
        for i in range(count):
            sums[i + 1] += sums[i]

    cdef void find_needers(self, Py_ssize_t level, Py_ssize_t count) noexcept nogil:
        cdef const Free* free = &self.free[level, 0]
        cdef Py_ssize_t i, j
        for j in range(count):
            i = 0
            while not self.needs[free[i].column, free[j].column]:
                i += 1
            self.needer[level, j] = i

    cdef void fill(
        self, Py_ssize_t level, Py_ssize_t count, Py_ssize_t start, Py_ssize_t stop,
        Py_ssize_t parent,
    ) noexcept nogil:
        """Rows `start` to `stop` of V: the parent's, with the dropped column swept out."""
        cdef const Free* free = &self.free[level, 0]
        cdef const double* old = &self.inverse[level - 1, 0, 0]
        cdef double* pivot = &self.pivot[0]
        cdef double* row
        cdef Py_ssize_t i, j, a, b, p = self.p
        cdef double ratio, scale = 0 if level == 1 else 1 / self.free[level - 1, parent].variance
        for j in range(start, count):
            pivot[j] = old[parent * p + free[j].above]
        for i in range(start, stop):
            row, a, ratio = &self.inverse[level, i, 0], free[i].above, pivot[i] * scale
            for j in range(i + 1, count):
                b = free[j].above
                row[j] = old[min(a, b) * p + max(a, b)] - ratio * pivot[j]


def search(inverse, const double[::1] slopes, double rss, ceiling, needs, limits, offer, report):
    """Call offer(dropped columns, RSS) for each subset whose RSS is under limits[its size].

    ceiling(V) gives a ceiling for a block of the inverse.
    `offer` may lower `limits` in place. needs[i, j] says that column i cannot stay without column
    j; it is reflexive and transitive, or None. report(nodes) is called every few milliseconds.
    """
    cdef Tree tree = Tree(inverse, ceiling, needs, limits, offer, report)
    cdef const double[::1] root = ceiling(inverse)
    cdef Py_ssize_t j
    for j in range(tree.p):
        tree.free[1, j] = Free(slopes[j], tree.inverse[0, j, j], 1 / root[j], 0, j, j)
    with nogil:
        tree.visit(1, tree.p, 0, rss, 0)
