"""Every subset of terms up to a size, for columns of any rank or conditioning.

A node is a model, and its children each add one later term.

Invariant: level k holds the residuals, on a model of rank k, of the response and of every column
that may still enter. A column whose residual is within its tolerance is aliased, and adds nothing.

Source: Bjorck (1967), Solving linear least squares problems by Gram-Schmidt orthogonalization.
"""

cimport cython
from libc.string cimport memcpy

cimport blas

import numpy as np


@cython.final
cdef class Tree:
    cdef double[:, :, ::1] residuals  # by level, then column; the response is the last
    cdef const double[::1] tolerance, limits
    cdef const Py_ssize_t[::1] edges, margin_edges, margins
    cdef unsigned char[::1] inside
    cdef Py_ssize_t p, height, most, nodes
    cdef double work
    cdef object offer, report

    cdef int visit(self, Py_ssize_t start, Py_ssize_t rank, double rss) except -1 nogil:
        """Search the models that add terms from `start` on."""
        cdef Py_ssize_t term, j, grown
        cdef double least
        self.nodes += 1
        if self.work > 1e7:
            with gil:
                self.report(self.nodes)
            self.nodes, self.work = 0, 0
        if rss < self.limits[rank]:
            with gil:
                self.offer(np.array(self.inside, dtype=bool), rank, rss)
        for term in range(start, self.inside.shape[0] if rank < self.most else 0):
            if not self.has_margins(term):
                continue
            grown, least = rank, rss
            for j in range(self.edges[term], self.edges[term + 1]):
                if grown <= self.most:
                    grown += self.enter(j, self.edges[term + 1], grown, &least)
            if grown <= self.most:
                self.inside[term] = True
                self.visit(term + 1, grown, least)
                self.inside[term] = False
        return 0

    cdef bint has_margins(self, Py_ssize_t term) noexcept nogil:
        cdef Py_ssize_t i
        for i in range(self.margin_edges[term], self.margin_edges[term + 1]):
            if not self.inside[self.margins[i]]:
                return False
        return True

    cdef bint enter(
        self, Py_ssize_t column, Py_ssize_t stop, Py_ssize_t level, double* rss
    ) noexcept nogil:
        """Fill the next level, unless the column is aliased. Its term ends at `stop`."""
        cdef Py_ssize_t j
        cdef const double* x = &self.residuals[level, column, 0]
        cdef double* y
        cdef double square = blas.dot(self.height, x, x)
        if square <= self.tolerance[column] * self.tolerance[column]:
            return False
        if level == self.most:
            return True
        if level + 1 < self.most:  # otherwise no other term can follow
            stop = self.p
        for j in range(column + 1, stop):
            self.sweep(x, square, level, j)
        y = self.sweep(x, square, level, self.p)
        rss[0] = blas.dot(self.height, y, y)
        self.work += (4.0 * self.height + 50) * (stop - column + 1)
        return True

    cdef inline double* sweep(
        self, const double* x, double square, Py_ssize_t level, Py_ssize_t j
    ) noexcept nogil:
        cdef double* z = &self.residuals[level + 1, j, 0]
        memcpy(z, &self.residuals[level, j, 0], self.height * sizeof(double))
        blas.axpy(self.height, -blas.dot(self.height, x, z) / square, x, z)
        return z


def search(matrix, tolerance, edges, margin_edges, margins, limits, offer, report):
    """Call offer(mask of terms, rank, RSS) for each subset whose RSS is under limits[its rank].

    `matrix` has at least one row, and holds the columns and then the response. Term t is columns
    edges[t] to edges[t + 1], and needs the earlier terms margins[margin_edges[t]:margin_edges[t +
    1]]. The length of `limits` bounds the rank, and `offer` may lower it in place. report(nodes)
    is called every few milliseconds.
    """
    cdef Tree tree = Tree()
    tree.height, tree.p, tree.most = matrix.shape[0], matrix.shape[1] - 1, len(limits) - 1
    stack = np.empty((tree.most + 1, tree.p + 1, tree.height))
    stack[0] = matrix.T
    tree.residuals, tree.tolerance, tree.limits = stack, tolerance, limits
    tree.edges, tree.margin_edges, tree.margins = edges, margin_edges, margins
    tree.inside = np.zeros(len(edges) - 1, dtype=np.uint8)
    tree.offer, tree.report = offer, report
    cdef double rss = stack[0, tree.p] @ stack[0, tree.p]
    with nogil:
        tree.visit(0, 0, rss)
