"""The one solver for lasso, ridge, elastic-net and group-lasso paths.

It minimises  loss(b) + lambda * sum over blocks of (l1 |b| + l2 |b|^2 / 2),  within bounds, for
any family and any storage. A block is one variable, or one group of the group lasso. From the
outside in:

    path.pxi       for each lambda: predict, solve on a working set, screen the rest, repeat
    screen.pxi     which variables outside the working set could be non-zero
    proximal.pxi   solves on the working set, by a sequence of quadratic models
    loss.pxi       the loss and its model, from moments; row_loss.pxi, from the rows
    descent.pxi    minimises the model plus the penalty: coordinate descent finds the support...
    newton.pxi     ...and a Newton step on that support finishes exactly,
    support.pxi    using a Cholesky factor that follows the support
    quadratic.pxi  the model, held as a matrix; weighted.pxi holds it as columns and weights
    penalty.pxi, family.pxi, columns.pxi    the penalty, the response and the storage

Throughout, a "slope" is minus a gradient, and columns have a weighted mean square of 1.
"""

cimport cython
from libc.math cimport INFINITY, copysign, fabs, log, sqrt
from libc.stdint cimport int8_t, int16_t, int32_t, int64_t
from libc.stdlib cimport calloc, free, malloc
from libc.string cimport memcmp, memcpy, memset

cimport blas
cimport cholesky
from cholesky cimport Cholesky
from interrupt cimport Watch, start_watch, tick
from vector cimport vectorized

import numpy as np

include "penalized/arena.pxi"
include "penalized/columns.pxi"
include "penalized/family.pxi"
include "penalized/penalty.pxi"
include "penalized/quadratic.pxi"
include "penalized/weighted.pxi"
include "penalized/support.pxi"
include "penalized/newton.pxi"
include "penalized/descent.pxi"
include "penalized/screen.pxi"
include "penalized/loss.pxi"
include "penalized/row_loss.pxi"
include "penalized/proximal.pxi"
include "penalized/record.pxi"
include "penalized/path.pxi"
