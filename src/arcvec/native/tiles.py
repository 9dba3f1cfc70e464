"""The heart of the int16 matrix product: one tile of the result, held in registers.

Both operands are pairs of int16 that are neighbours along the summed dimension. The sums are exact, so every
processor gives the same ones; x86's multiply-add is named where it exists, since LLVM does not reliably find it.
"""

from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils, codegen

from arcvec.native.jit import CHECK_BOUNDS
from arcvec.native.lanes import LANES, _call, _primitive, _VectorType

_FEATURES = (codegen.get_host_cpu_features() if numba.config.CPU_FEATURES is None else numba.config.CPU_FEATURES).split(
    ","
)
if "+avx512bw" in _FEATURES:
    _INSTRUCTION, _WIDTH, _VECTORS = "llvm.x86.avx512.pmaddw.d.512", 16, 4
else:
    _INSTRUCTION, _WIDTH, _VECTORS = "llvm.x86.avx2.pmadd.wd" if "+avx2" in _FEATURES else "", 8, 2

TILE_ROWS, TILE_COLUMNS = 6, _WIDTH * _VECTORS
# Numba lets LLVM regroup an operation that has no flags. A row's last bits would then depend on its tile's height.
_AS_WRITTEN = ("nsz",)

_I16, _I32, _I64, _F32 = ir.IntType(16), ir.IntType(32), ir.IntType(64), ir.FloatType()
_SUMS, _SHORTS, _FLOATS = ir.VectorType(_I32, _WIDTH), ir.VectorType(_I16, 2 * _WIDTH), ir.VectorType(_F32, _WIDTH)


def _shuffle(builder: Any, a: Any, b: Any, picks: list[int]) -> Any:
    return builder.shuffle_vector(a, b, ir.VectorType(_I32, len(picks))(picks))


def _repeat(builder: Any, scalar: Any) -> Any:
    first = builder.insert_element(ir.VectorType(scalar.type, _WIDTH)(ir.Undefined), scalar, _I32(0))
    return _shuffle(builder, first, first, [0] * _WIDTH)


def _multiply_pairs(builder: Any, a: Any, b: Any) -> Any:
    if _INSTRUCTION:
        return _call(builder, _INSTRUCTION, _SUMS, [a, b])
    products = builder.mul(*(builder.sext(x, ir.VectorType(_I32, 2 * _WIDTH)) for x in (a, b)))
    return builder.add(*(_shuffle(builder, products, products, [*range(odd, 2 * _WIDTH, 2)]) for odd in (0, 1)))


@_primitive
def multiply_tile(_: Any, arrays: Any, places: Any, steps: Any, rows: Any, depth: Any, add: Any) -> Any:
    """out = or += (left x right) * row scale * column scale, for `rows` (1 to TILE_ROWS) by TILE_COLUMNS.

    `arrays` and their `places` are left, right, row scales, column scales and out, with int16 counted in pairs.
    `steps` leads to left's next row, left's next pair and out's next row. `depth` is the number of pairs, at least 1.
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        arrays, places, steps = (cgutils.unpack_tuple(builder, arg) for arg in args[:3])
        rows, depth, add = args[3:]
        opened = [
            context.make_array(kind)(context, builder, a) for kind, a in zip(signature.args[0], arrays, strict=True)
        ]

        def address(which: int, *offsets: Any, kind: Any) -> Any:
            """Every element, a pair or a float, has 32 bits."""
            place, array = places[which], opened[which]
            for offset in offsets:
                place = builder.add(place, offset)
            if CHECK_BOUNDS:
                size = builder.sdiv(array.nitems, _I64(2 if which < 2 else 1))
                for edge in (0, _WIDTH - 1 if isinstance(kind, ir.VectorType) else 0):
                    cgutils.do_boundscheck(context, builder, builder.add(place, _I64(edge)), size)
            element = builder.gep(builder.bitcast(array.data, _I32.as_pointer()), [place])
            return builder.bitcast(element, kind.as_pointer())

        def tile(count: int) -> None:
            columns = [_I64(v * _WIDTH) for v in range(_VECTORS)]
            sums = [[cgutils.alloca_once_value(builder, _SUMS(None)) for _ in columns] for _ in range(count)]
            with cgutils.for_range(builder, depth) as loop:
                along, down = builder.mul(loop.index, steps[1]), builder.mul(loop.index, _I64(TILE_COLUMNS))
                right = [builder.load(address(1, down, column, kind=_SHORTS), align=4) for column in columns]
                for r, row_sums in enumerate(sums):
                    pair = builder.load(address(0, along, builder.mul(steps[0], _I64(r)), kind=_I32), align=2)
                    left = builder.bitcast(_repeat(builder, pair), _SHORTS)
                    for total, pairs in zip(row_sums, right, strict=True):
                        builder.store(builder.add(builder.load(total), _multiply_pairs(builder, left, pairs)), total)
            for r, row_sums in enumerate(sums):
                row_scale = _repeat(builder, builder.load(address(2, _I64(r), kind=_F32)))
                for total, column in zip(row_sums, columns, strict=True):
                    column_scales = builder.load(address(3, column, kind=_FLOATS), align=4)
                    scale = builder.fmul(row_scale, column_scales, flags=_AS_WRITTEN)
                    result = builder.fmul(builder.sitofp(builder.load(total), _FLOATS), scale, flags=_AS_WRITTEN)
                    target = address(4, builder.mul(steps[2], _I64(r)), column, kind=_FLOATS)
                    before = builder.select(add, builder.load(target, align=4), _FLOATS(None))
                    builder.store(builder.fadd(before, result, flags=_AS_WRITTEN), target, align=4)

        for count in range(1, TILE_ROWS + 1):
            with builder.if_then(builder.icmp_signed("==", rows, _I64(count))):
                tile(count)

    longs = types.UniTuple(types.int64, 5), types.UniTuple(types.int64, 3), types.int64, types.int64
    return types.void(arrays, *longs, types.boolean), emit


@_primitive
def to_pairs(_: Any, first: Any, second: Any) -> Any:
    """Two float vectors, whose values must fit, rounded to int16 and interleaved."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        integers = ir.VectorType(_I32, LANES)
        low, high = (builder.fptosi(_call(builder, "llvm.rint.v8f32", half.type, [half]), integers) for half in args)
        pairs = builder.or_(builder.and_(low, integers([0xFFFF] * LANES)), builder.shl(high, integers([16] * LANES)))
        return builder.bitcast(pairs, context.get_value_type(signature.return_type))

    return _VectorType(types.int16)(first, second), emit
