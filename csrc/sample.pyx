"""R's `sample`, on NumPy's Mersenne Twister.

R draws an integer below n by joining 16 bits from each of as many uniform numbers as n needs,
and rejects results of n or more. Without replacement, the last unused item fills each gap.

Source: R's help page on random number generation (`sample.kind = "Rejection"`), and R's output.
"""

from cpython.pycapsule cimport PyCapsule_GetPointer
from libc.stdint cimport uint32_t, uint64_t

import numpy as np

cdef extern from "numpy/random/bitgen.h":
    ctypedef struct bitgen_t:
        void* state
        uint32_t (*next_uint32)(void*) noexcept nogil


cdef Py_ssize_t draw_below(bitgen_t* generator, uint64_t n) noexcept nogil:
    cdef int bits = 0, _
    cdef uint64_t value
    while (<uint64_t>1) << bits < n:
        bits += 1
    while True:
        value = 0
        for _ in range(bits // 16 + 1):
            value = value << 16 | generator.next_uint32(generator.state) >> 16
        value &= ((<uint64_t>1) << bits) - 1
        if value < n:
            return value


def sample(twister, Py_ssize_t n, Py_ssize_t size, bint replace):
    """Draw `size` integers below `n`."""
    cdef bitgen_t* generator = <bitgen_t*>PyCapsule_GetPointer(twister.capsule, "BitGenerator")
    result = np.empty(size, dtype=np.intp)
    cdef Py_ssize_t[::1] drawn = result
    cdef Py_ssize_t[::1] unused = np.arange(0 if replace else n, dtype=np.intp)
    cdef Py_ssize_t i, place
    with nogil:
        for i in range(size):
            if replace:
                drawn[i] = draw_below(generator, n)
            else:
                place = draw_below(generator, n - i)
                drawn[i] = unused[place]
                unused[place] = unused[n - i - 1]
    return result
