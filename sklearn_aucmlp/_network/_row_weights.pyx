"""Weigh a batch's rows for each network, in one loop where NumPy would need six."""

from libc.stdint cimport int32_t


def fill_row_weights(
    const double[::1] sample_weight,
    const int32_t[::1] fold_of_row,
    const int32_t[::1] held_out_by,
    const Py_ssize_t[:, ::1] rows,
    double[:, ::1] result,
):
    """Give each network weights that sum to 1, and are 0 on the fold that it holds out.

    sample_weight, fold_of_row : (n_samples,)
    held_out_by : (n_networks,)
    rows : (1, n_rows), or (n_networks, n_rows) if each network takes its own
    result : (n_networks, n_rows), which is filled
    """
    cdef Py_ssize_t k, i
    cdef const Py_ssize_t* own
    cdef double total, weight
    with nogil:
        for k in range(result.shape[0]):
            own = &rows[k % rows.shape[0], 0]
            total = 0
            for i in range(result.shape[1]):
                weight = sample_weight[own[i]] * (fold_of_row[own[i]] != held_out_by[k])
                result[k, i] = weight
                total += weight
            weight = 1 / max(total, 1e-300)
            for i in range(result.shape[1]):
                result[k, i] *= weight
