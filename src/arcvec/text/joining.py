"""Formatting whole columns at once: what `"".join` does for one row, for every row, in one kernel call."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from arcvec.native.arrays import Array, Bytes, Ints, Longs, as_bytes, offsets_of
from arcvec.native.jit import allocating_kernel, inline
from arcvec.native.lanes import load, store
from arcvec.text.characters import ZERO
from arcvec.text.strings import Column, Strings

_STEP = 32  # Bytes are copied a vector at a time, so both buffers have this much slack.
_NUMBERS = -1
_LONGEST_NUMBER = 20


class Field(NamedTuple):
    """One value in each row, from a column or an array of integers in which a negative one is missing."""

    values: Column | Array
    then: str = ""  # Follows the value
    missing: str = ""  # Stands for a missing value


def join_rows(fields: Sequence[Field]) -> Strings:
    """One string per row: its fields, one after the other."""
    tables = [Strings.of(text for field in fields for text in (field.missing, field.then))]
    cells = np.empty((len(fields), len(fields[0].values)), np.int64)
    first_string = np.full(len(fields), _NUMBERS, np.int32)
    total = len(tables[0])
    for index, (values, _, _) in enumerate(fields):
        if isinstance(values, Column):
            column = values.compact() if len(values.strings) > 4 * len(values) + 1024 else values
            if column.ids.max(initial=-1) >= len(column.strings):
                raise ValueError("a column points outside its strings")
            cells[index], first_string[index] = column.ids, total
            tables.append(column.strings)
            total += len(column.strings)
        else:
            cells[index] = values
    pool = Strings.concatenate([*tables, Strings(as_bytes(bytes(_STEP)), offsets_of(np.array([_STEP])))])
    return Strings(*_join(cells, first_string, pool.data, pool.offsets))


def grouped(rows: Strings, bounds: Array) -> Column:
    """Rows `bounds[g]:bounds[g + 1]` as one string for each group."""
    return Column(np.arange(len(bounds) - 1, dtype=np.int32), Strings(rows.data, rows.offsets[bounds]))


def scattered(rows: Strings, places: Array, count: int) -> Column:
    """A column of `count` rows that has `rows` at `places` and is missing elsewhere."""
    column = Column.missing(count)
    column.ids[places] = np.arange(len(places))
    return Column(column.ids, rows)


@inline
def _put_string(out: Bytes, at: int, pool: Bytes, offsets: Longs, index: int) -> int:
    start = offsets[np.uint64(index)]
    length: int = offsets[np.uint64(index + 1)] - start
    done = 0
    while True:
        store(out, at + done, load(pool, start + done))
        done += _STEP
        if done >= length:
            return at + length


@inline
def _put_number(out: Bytes, at: int, number: int) -> int:
    end = at + 1
    power = 10
    while power <= number and end - at < _LONGEST_NUMBER:
        power *= 10
        end += 1
    rest = np.uint64(number)
    for place in range(end - 1, at - 1, -1):
        out[np.uint64(place)] = np.uint64(48) + rest % np.uint64(10)
        rest //= np.uint64(10)
    return end


@allocating_kernel
def _join(cells: Longs, first_string: Ints, pool: Bytes, offsets: Longs) -> tuple[Bytes, Longs]:
    """Strings 2f and 2f + 1 of the pool are the `missing` and the `then` of field f."""
    fields, rows = cells.shape
    size = _STEP
    for f in range(fields):
        size += rows * (offsets[2 * f + 2] - offsets[2 * f])
        if first_string[f] == _NUMBERS:
            size += rows * _LONGEST_NUMBER
        else:
            for row in range(rows):
                index = np.uint64(first_string[f] + cells[f, row])
                size += offsets[index + np.uint64(1)] - offsets[index] if cells[f, row] >= 0 else 0
    out = np.empty(size, np.uint8)
    ends = np.empty(rows + 1, np.int64)
    at = ends[0] = ZERO
    for row in range(rows):
        for f in range(fields):
            cell = cells[f, row]
            if first_string[f] == _NUMBERS and cell >= 0:
                at = _put_number(out, at, cell)
            else:
                at = _put_string(out, at, pool, offsets, first_string[f] + cell if cell >= 0 else 2 * f)
            at = _put_string(out, at, pool, offsets, 2 * f + 1)
        ends[row + 1] = at
    return out[:at], ends
