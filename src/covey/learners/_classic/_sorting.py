"""A stable argsort of every column, several times faster than NumPy's.

NumPy sorts plain integers with vector instructions. So each number becomes an integer of the
same rank, whose last bits are given up to its row. Nominal columns are sorted by counting.
"""

import numpy as np

from covey.runtime import kernel


def sorted_rows(columns: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """For each of the (n_columns, n_rows), its rows by ascending value, missing last."""
    order = np.empty(columns.shape, np.int32)
    numeric = (sizes == 0).nonzero()[0]
    keys = np.empty((len(numeric), columns.shape[1]), np.int64)
    row_bits = (1 << columns.shape[1].bit_length()) - 1
    _count_or_pack(columns, columns.view(np.int64), sizes, row_bits, order, keys)
    keys.sort(axis=1)
    for column in numeric[: _unpack(columns, numeric, keys, row_bits, order)]:
        order[column] = np.argsort(columns[column], kind="stable")
    return order


@kernel
def _count_or_pack(
    columns: np.ndarray,
    bits: np.ndarray,
    sizes: np.ndarray,
    row_bits: int,
    order: np.ndarray,
    keys: np.ndarray,
) -> None:
    """Fill `order` for each nominal column, and the next row of `keys` for each numeric one."""
    largest, n_rows, n_packed = 0x7FFFFFFFFFFFFFFF, np.uint64(columns.shape[1]), 0
    codes = np.empty(columns.shape[1], np.uint32)
    for column in range(len(columns)):
        size = sizes[column]
        if size == 0:
            for row in range(n_rows):
                value, magnitude = columns[column, row], bits[column, row] & largest
                rank = largest if value != value else -magnitude if value < 0 else magnitude
                keys[n_packed, row] = (rank & ~row_bits) | np.int64(row)
            n_packed += 1
            continue
        starts = np.zeros(size + 1, np.uint32)
        for row in range(n_rows):
            codes[row] = columns[column, row] if columns[column, row] < size else size
        for code in codes:
            starts[code] += 1
        n_before = 0
        for number in range(size + 1):
            starts[number], n_before = n_before, n_before + starts[number]
        for row in range(n_rows):
            position = starts[codes[row]]
            starts[codes[row]] = position + 1
            order[column, position] = row


@kernel
def _unpack(
    columns: np.ndarray, numeric: np.ndarray, keys: np.ndarray, row_bits: int, order: np.ndarray
) -> int:
    """Fill `order`. List first in `numeric`, and count, the columns that lost bits disordered."""
    n_disordered = 0
    for packed, column in enumerate(numeric):
        previous, descends = -np.inf, False
        for position in range(np.uint64(columns.shape[1])):
            row = np.uint64(keys[packed, position] & row_bits)
            order[column, position] = row
            descends |= columns[column, row] < previous
            previous = columns[column, row]
        numeric[n_disordered] = column
        n_disordered += descends
    return n_disordered
