# A function that returns `vectorized` returns nothing, and is compiled once for each width of
# vector instructions. The loader then picks the widest that the processor has. Where the
# compiler or the system cannot do that, it is an ordinary function.

cdef extern from *:
    """
    #if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && __GNUC__ >= 12
    #define VECTORIZED \
        __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default"))) void
    #else
    #define VECTORIZED void
    #endif
    """
    ctypedef void vectorized "VECTORIZED"
