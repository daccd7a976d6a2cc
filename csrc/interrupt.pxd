# Lets Ctrl-C stop a kernel that has released the GIL.
#
# A kernel reports its work as it goes. Every few milliseconds' worth, `tick` takes the GIL and
# calls `rselect.parallel.poll`, which raises if the kernel should stop.

from cpython.object cimport PyObject


cdef struct Watch:
    PyObject* poll  # borrowed: the caller keeps it alive
    double work  # arithmetic operations since the last poll


cdef inline Watch start_watch(object poll) noexcept:
    return Watch(<PyObject*>poll, 0)


cdef inline int tick(Watch* watch, double work) except -1 nogil:
    watch.work += work
    if watch.work > 5e7:
        watch.work = 0
        with gil:
            (<object>watch.poll)()
    return 0
