"""One pass over an array that both checks its values and takes its fingerprint.

The fingerprint is Fletcher's checksum over 64-bit words: a running sum, which any edit changes,
and a sum of the running sums, which a reordering changes too.
"""

from libc.stdint cimport uint64_t
from libc.string cimport memcpy

from vector cimport vectorized

cdef enum:
    LANES = 32  # independent sums, so that the compiler can use vector instructions


cdef vectorized scan_words(
    const uint64_t* words, Py_ssize_t n, uint64_t limit, bint* usable, uint64_t* fingerprint
) noexcept nogil:
    cdef Py_ssize_t row, lane, whole = n - n % LANES
    cdef uint64_t sign = (<uint64_t>1) << 63
    cdef uint64_t[LANES] sums, sums_of_sums, carries
    cdef uint64_t word, total = 0, carry = 0
    for lane in range(LANES):
        word = words[whole + lane] if whole + lane < n else 0
        sums[lane] = sums_of_sums[lane] = word
        carries[lane] = (word & ~sign) + (sign - limit)
    for row in range(n // LANES):
        for lane in range(LANES):
            word = words[row * LANES + lane]
            # Floats order as their bits do, so a large one carries into the sign bit.
            carries[lane] |= (word & ~sign) + (sign - limit)
            # Folding the halves keeps an even number of sign changes from cancelling.
            sums[lane] += word ^ (word >> 32)
            sums_of_sums[lane] += sums[lane]
    for lane in range(LANES):
        carry |= carries[lane]
        total = (total * 1000003 + sums[lane]) * 1000003 + sums_of_sums[lane]
    usable[0], fingerprint[0] = not (carry & sign), total


def scan(const double[::1] values, double limit):
    """Return whether every magnitude is below `limit` (a NaN's is not), and the fingerprint."""
    cdef bint usable = True
    cdef uint64_t limit_bits, fingerprint = 0
    memcpy(&limit_bits, &limit, sizeof(double))
    if values.shape[0]:
        with nogil:
            scan_words(
                <const uint64_t*>&values[0], values.shape[0], limit_bits, &usable, &fingerprint
            )
    return usable, fingerprint
