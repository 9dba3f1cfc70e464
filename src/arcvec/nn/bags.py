"""Vectors that are sums of table rows."""

import numpy as np

from arcvec.native.arrays import Floats, Ints
from arcvec.native.jit import kernel
from arcvec.native.simd import axpy


@kernel
def add_bags(table: Floats, bags: Ints, sums: Floats) -> None:
    """sums[i] += table[row] for each row of bags[i] that is not negative."""
    width = table.shape[1]
    for i in range(len(bags)):
        for row in bags[i]:
            if row >= 0:
                axpy(1.0, table, row * width, sums, i * width, width)


def sum_bags(table: Floats, bags: Ints) -> Floats:
    sums = np.zeros((len(bags), table.shape[1]), np.float32)
    add_bags(table, bags, sums)
    return sums


@kernel
def spread(d_sums: Floats, bags: Ints, d_table: Floats) -> None:
    """The backward pass of `add_bags`."""
    width = d_table.shape[1]
    for i in range(len(bags)):
        for row in bags[i]:
            if row >= 0:
                axpy(1.0, d_sums, i * width, d_table, row * width, width)
