"""The first layer as a table lookup, so that features are never expanded in memory.

A *curve* is a numeric column seen through piecewise-linear features. Whatever their
weights, its contribution is an interpolation between two rows of a table, one row for
each knot. Every other feature is a sparse *entry* that scales one row of the table.
The table's last row is the bias. `_tables.pxd` makes the tables, and `_sweeps.pxd`
passes over the rows.
"""

cimport cython
from cython cimport floating
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.stdlib cimport free, malloc
from libc.string cimport memcmp, memset

from .._utils._buffers cimport Strided, address, at, by_network
from .._utils._lanes cimport MAX_LANES
from .._utils._wide cimport has_widest, wide, widest
from ._sweeps cimport (
    CACHE_LINE,
    Data,
    Sweep,
    gather,
    gather_sixteen,
    scatter,
    scatter_sixteen,
)
from ._tables cimport Basis, tabulate, untabulate

cdef enum:
    CACHED_BYTES = 500_000  # Smaller inputs stay in the processor's cache.

cdef enum Task:
    TABULATE  # from weights to a table
    GATHER  # from a table to the rows' sums
    SCATTER  # from the rows' gradients to the table's
    UNTABULATE  # from the table's gradient to the weights'


@cython.final
cdef class Lookup:
    """Encoded rows and their basis, held in a form that costs nothing to pass."""

    cdef Basis basis
    cdef Data data
    cdef bint is_large
    cdef tuple arrays  # keeps alive what `basis` and `data` point into

    def __init__(
        self, *, first, level, gain, mean, knot, fraction, start, index, value
    ):
        self.arrays = first, level, gain, mean, knot, fraction, start, index, value
        self.basis = Basis(
            n_inputs=len(gain),
            n_curves=len(first) - 1,
            first=<const int32_t*>address(first, 4),
            level=<const double*>address(level, 8),
            gain=<const double*>address(gain, 8),
            mean=<const double*>address(mean, 8),
        )
        n_bytes = knot.nbytes + fraction.nbytes + index.nbytes + value.nbytes
        self.is_large = n_bytes > CACHED_BYTES
        cdef size_t itemsize = fraction.itemsize
        self.data = Data(
            itemsize=itemsize,
            knot=<const uint8_t*>address(knot, 1),
            fraction=address(fraction, itemsize),
            start=<const int64_t*>address(start, 8),
            index=<const int32_t*>address(index, 4),
            value=address(value, itemsize),
        )

    def fill_tables(self, weights, tables):
        """Fill `tables` (networks, inputs + 1, units) from the first layer."""
        cdef Sweep job = self.new_job(0, tables.shape[2], False)
        cdef Strided source = self.locate(weights)
        cdef Strided table = self.locate(tables)
        cdef Py_ssize_t k
        for k in range(len(tables)):
            run(TABULATE, job, at(source, k), at(table, k), 1)

    def project(
        self, weights, tables, const Py_ssize_t[:, ::1] rows, bint rectify, sums
    ):
        """Fill `sums` (networks, rows, units) from the first layer of `weights`.

        `rows` holds one list of rows for all networks, or one for each. `tables` is
        None, or what `fill_tables` made of these weights.
        """
        cdef Sweep job = self.new_job(rows.shape[1], sums.shape[2], rectify)
        cdef bint is_ready = tables is not None
        cdef Strided source = self.locate(tables if is_ready else weights)
        cdef Strided units = self.locate(sums)
        cdef Py_ssize_t n_networks = len(sums)
        cdef Py_ssize_t n_together = count_together(job, n_networks, rows)
        cdef void* memory = NULL if is_ready else allocate_tables(job, n_together)
        cdef Strided table = source if is_ready else tables_in(memory, job)
        cdef Py_ssize_t k, first, group
        with nogil:
            for group in range(n_networks // n_together):
                first = group * n_together
                if is_ready:
                    table.start = <char*>at(source, first)
                else:
                    for k in range(n_together):
                        run(TABULATE, job, at(source, first + k), at(table, k), 1)
                job.rows = &rows[first % rows.shape[0], 0]
                run(GATHER, job, table.start, at(units, first), n_together)
        free(memory)

    def backproject(self, delta, const Py_ssize_t[:, ::1] rows, gradient):
        """Add the transpose of `project`, applied to `delta`, to `gradient`."""
        cdef Sweep job = self.new_job(rows.shape[1], delta.shape[2], False)
        cdef Strided units = self.locate(delta)
        cdef Strided total = self.locate(gradient)
        cdef Py_ssize_t n_networks = len(delta)
        cdef Py_ssize_t n_together = count_together(job, n_networks, rows)
        cdef void* memory = allocate_tables(job, n_together)
        cdef Strided table = tables_in(memory, job)
        cdef Py_ssize_t k, first, group
        with nogil:
            for group in range(n_networks // n_together):
                first = group * n_together
                memset(table.start, 0, n_together * table.stride)
                job.rows = &rows[first % rows.shape[0], 0]
                run(SCATTER, job, at(units, first), table.start, n_together)
                for k in range(n_together):
                    run(UNTABULATE, job, at(table, k), at(total, first + k), 1)
        free(memory)

    cdef Sweep new_job(
        self, Py_ssize_t n_rows, Py_ssize_t width, bint rectify
    ) noexcept:
        return Sweep(
            basis=self.basis,
            data=self.data,
            rows=NULL,
            n_rows=n_rows,
            width=width,
            prefetches=self.is_large,
            rectify=rectify,
        )

    cdef Strided locate(self, array) except *:
        return by_network(array, self.data.itemsize)


cdef inline size_t table_size(Sweep job) noexcept nogil:
    return (job.basis.n_inputs + 1) * job.width * job.data.itemsize


cdef void* allocate_tables(Sweep job, Py_ssize_t n_tables) except NULL:
    cdef void* memory = malloc(n_tables * table_size(job) + CACHE_LINE)
    if not memory:
        raise MemoryError
    return memory


cdef inline Strided tables_in(void* memory, Sweep job) noexcept:
    # A vector that straddles two cache lines costs twice as much.
    return Strided(<char*>memory + (-<size_t>memory) % CACHE_LINE, table_size(job))


cdef inline bint suits_avx512(Sweep job) noexcept nogil:
    return job.data.itemsize == 4 and job.width % 16 == 0 and has_widest()


cdef Py_ssize_t count_together(
    Sweep job, Py_ssize_t n_networks, const Py_ssize_t[:, ::1] rows
) noexcept:
    """Return 2 if one pass over the rows can serve each pair of networks, or else 1."""
    cdef Py_ssize_t k
    if not suits_avx512(job) or n_networks % 2:
        return 1
    for k in range(1, rows.shape[0], 2):
        if memcmp(&rows[k - 1, 0], &rows[k, 0], job.n_rows * sizeof(Py_ssize_t)):
            return 1
    return 2


cdef inline void run(
    Task task, Sweep job, const void* source, void* result, Py_ssize_t n_together
) noexcept nogil:
    """Do a task with the kernel that suits the precision and the processor."""
    if task in (GATHER, SCATTER) and suits_avx512(job):
        by_sixteen(task, job, <const float*>source, <float*>result, n_together)
    elif job.data.itemsize == 4:
        by_blocks(task, job, <const float*>source, <float*>result)
    else:
        by_blocks(task, job, <const double*>source, <double*>result)


cdef widest by_sixteen(
    Task task, Sweep job, const float* source, float* result, Py_ssize_t n_together
) noexcept nogil:
    cdef Py_ssize_t u
    for u in range(0, job.width, 16):
        if task == GATHER and n_together == 1:
            gather_sixteen(job, source + u, result + u, 1)
        elif task == GATHER:
            gather_sixteen(job, source + u, result + u, 2)
        elif n_together == 1:
            scatter_sixteen(job, source + u, result + u, 1)
        else:
            scatter_sixteen(job, source + u, result + u, 2)


cdef wide by_blocks(
    Task task, Sweep job, const floating* source, floating* result
) noexcept nogil:
    cdef Py_ssize_t u = 0
    while job.width - u >= MAX_LANES:
        on_block(task, job, source + u, result + u, MAX_LANES)
        u += MAX_LANES
    if job.width - u >= 8:
        on_block(task, job, source + u, result + u, 8)
        u += 8
    if job.width - u >= 4:
        on_block(task, job, source + u, result + u, 4)
        u += 4
    for u in range(u, job.width):
        on_block(task, job, source + u, result + u, 1)


cdef inline void on_block(
    Task task, Sweep job, const floating* source, floating* result, size_t lanes
) noexcept nogil:
    if task == TABULATE:
        tabulate(job.basis, source, result, job.width, lanes)
    elif task == GATHER:
        gather(job, source, result, lanes)
    elif task == SCATTER:
        scatter(job, source, result, lanes)
    else:
        untabulate(job.basis, source, result, job.width, lanes)
