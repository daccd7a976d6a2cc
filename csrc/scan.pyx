"""One pass over an array that both checks its values and takes its fingerprint.

The fingerprint is Fletcher's checksum over 64-bit words: a running sum, which any edit changes,
and a sum of the running sums, which a reordering changes too.
"""

from libc.stdint cimport uint64_t

cdef enum:
    LANES = 8  # independent sums, so that the compiler can use vector instructions


def scan(const double[::1] values, double limit):
    """Return whether every magnitude is below `limit` (a NaN's is not), and the fingerprint."""
    cdef Py_ssize_t row, lane, n = values.shape[0], whole = n - n % LANES
    cdef const uint64_t* words = <const uint64_t*>&values[0] if n else NULL
    cdef uint64_t sign = (<uint64_t>1) << 63
    cdef uint64_t headroom = sign - (<uint64_t*>&limit)[0]
    cdef uint64_t[LANES] sums, sums_of_sums, carries
    cdef uint64_t word, fingerprint = 0, carry = 0

    with nogil:
        for lane in range(LANES):
            word = words[whole + lane] if whole + lane < n else 0
            sums[lane] = sums_of_sums[lane] = word
            carries[lane] = (word & ~sign) + headroom
        for row in range(n // LANES):
            for lane in range(LANES):
                word = words[row * LANES + lane]
                # Floats order as their bits do, so a large one carries into the sign bit.
                carries[lane] |= (word & ~sign) + headroom
                # Folding the halves keeps an even number of sign changes from cancelling.
                sums[lane] += word ^ (word >> 32)
                sums_of_sums[lane] += sums[lane]
        for lane in range(LANES):
            carry |= carries[lane]
            fingerprint = (fingerprint * 1000003 + sums[lane]) * 1000003 + sums_of_sums[lane]
    return not (carry & sign), fingerprint
