# What each family makes of a run of rows: the loss, the residual and the curvature.
#
# With weight w and linear predictor eta, a row's loss is half its deviance but for a constant, its
# residual is w (y - mean) and its curvature is w times the variance. The loops have no branches
# and call no library function, so that the compiler can use vector instructions.

cdef struct Rows:
    Py_ssize_t count
    Py_ssize_t classes, stride  # class k's entries lie k * stride further on
    const double* y
    const double* weight
    double* link  # overwritten by the row's loss
    double* residual
    double* curvature
    double* chance  # multinomial only: each class's probability


ctypedef void (*Family)(Rows) noexcept nogil


cdef inline double exponential(double x) noexcept nogil:
    """exp(x) to within rounding, for x held between -300 and 300."""
    cdef double rounder = 6755399441055744.0 + 1023  # adding it leaves a whole number + 1023
    cdef double shifted, whole, rest, series = 1, power
    cdef int64_t bits
    cdef int term
    x = min(max(x, -300.0), 300.0)
    shifted = x * 1.4426950408889634 + rounder  # exp(x) = 2**whole * exp(rest)
    whole = shifted - rounder
    rest = (x - whole * 0.6931471803691238) - whole * 1.9082149292705877e-10
    for term in range(12, 0, -1):
        series = 1 + series * (rest * (1.0 / term))
    memcpy(&bits, &shifted, 8)
    bits = (bits & 2047) << 52
    memcpy(&power, &bits, 8)
    return series * power


cdef inline double log_one_plus(double x) noexcept nogil:
    """log(1 + x) for x from 0 to 1, as 2 atanh(x / (2 + x))."""
    cdef double z = x / (2 + x), series = 0
    cdef int term
    for term in range(15, -1, -1):
        series = 1.0 / (2 * term + 1) + series * (z * z)
    return 2 * z * series


cdef vectorized gaussian(Rows rows) noexcept nogil:
    cdef Py_ssize_t i
    cdef double error
    for i in range(rows.count):
        error = rows.y[i] - rows.link[i]
        rows.residual[i] = rows.weight[i] * error
        rows.curvature[i] = rows.weight[i]
        rows.link[i] = error * error / 2


cdef vectorized binomial(Rows rows) noexcept nogil:
    cdef Py_ssize_t i
    cdef double eta, odds, lesser, excess
    cdef double* smaller_odds = rows.curvature
    for i in range(rows.count):
        smaller_odds[i] = exponential(-fabs(rows.link[i]))
    for i in range(rows.count):
        eta, odds = rows.link[i], smaller_odds[i]
        lesser = odds / (1 + odds)  # the probability of the less likely class
        excess = rows.y[i] - (1.0 if eta > 0 else 0.0)
        rows.residual[i] = rows.weight[i] * (excess + (lesser if eta > 0 else -lesser))
        rows.curvature[i] = rows.weight[i] * lesser * (1 - lesser)
        rows.link[i] = log_one_plus(odds) - excess * eta


cdef vectorized poisson(Rows rows) noexcept nogil:
    cdef Py_ssize_t i
    cdef double mean
    for i in range(rows.count):
        mean = exponential(rows.link[i])
        rows.residual[i] = rows.weight[i] * (rows.y[i] - mean)
        rows.curvature[i] = rows.weight[i] * mean
        rows.link[i] = mean - rows.y[i] * min(rows.link[i], 300.0)


cdef vectorized multinomial(Rows rows) noexcept nogil:
    """Here the curvature of a row is w (diag(chance) - chance chance'); it stores w chance."""
    cdef Py_ssize_t i, k, at
    cdef double* top = rows.curvature  # class 0's entries serve as work space until the last loop
    cdef double* total = rows.residual
    cdef double* loss = rows.link
    memcpy(top, rows.link, rows.count * sizeof(double))
    for k in range(1, rows.classes):
        for i in range(rows.count):
            top[i] = max(top[i], rows.link[i + k * rows.stride])
    memset(total, 0, rows.count * sizeof(double))
    for k in range(rows.classes):
        at = k * rows.stride
        for i in range(rows.count):
            rows.chance[at + i] = exponential(rows.link[at + i] - top[i])
        for i in range(rows.count):
            total[i] += rows.chance[at + i]
            loss[i] = (loss[i] if k else 0) + rows.y[at + i] * (top[i] - rows.link[at + i])
    for i in range(rows.count):
        loss[i] += log(total[i])
    for k in range(rows.classes - 1, -1, -1):
        at = k * rows.stride
        for i in range(rows.count):
            rows.chance[at + i] /= total[i]
        for i in range(rows.count):
            rows.curvature[at + i] = rows.weight[i] * rows.chance[at + i]
            rows.residual[at + i] = rows.weight[i] * rows.y[at + i] - rows.curvature[at + i]


cdef Family family_named(str name) except NULL:
    if name == "gaussian":
        return gaussian
    if name == "binomial":
        return binomial
    if name == "poisson":
        return poisson
    if name == "multinomial":
        return multinomial
    raise ValueError(name)
