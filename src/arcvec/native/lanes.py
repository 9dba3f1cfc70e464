"""Explicit 256-bit vectors for kernels, as generic LLVM IR, so that they compile to AVX2 and NEON alike.

A vector holds 8 float32, 8 int32 or 16 int16, after the array that it was loaded from, and supports + - * (and /
for floats). Positions count elements from the start of a C-contiguous array of any shape.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from arcvec.native.jit import CHECK_BOUNDS

LANES = 8

Vector = Any
_I32 = ir.IntType(32)
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_RELAXED = ("reassoc", "contract", "nsz")


class _VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, element: Any) -> None:
        self.element = element
        self.count = 256 // element.bitwidth
        super().__init__(f"{element}x{self.count}")


class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: _VectorType) -> None:
        super().__init__(manager, vector, ir.VectorType(manager.lookup(vector.element).get_value_type(), vector.count))


register_model(_VectorType)(_VectorModel)
_F32X8 = _VectorType(types.float32)


def _primitive(define: Callable[..., Any]) -> Callable[..., Any]:
    """`define` takes Numba's typing context and the argument types; it returns a signature and an IR emitter."""
    return intrinsic(define)  # type: ignore[no-any-return]


def _pointer(context: Any, builder: Any, signature: Any, args: Any, target: Any, checked: bool = True) -> Any:
    """The address of `args[0].flat[args[1]]`, as a pointer to `target`."""
    array = context.make_array(signature.args[0])(context, builder, args[0])
    position = context.cast(builder, args[1], signature.args[1], types.intp)
    if CHECK_BOUNDS and checked:
        for edge in (position, builder.add(position, position.type(target.count - 1))):
            cgutils.do_boundscheck(context, builder, edge, array.nitems)
    return builder.bitcast(builder.gep(array.data, [position], inbounds=True), target.as_pointer())


def _call(builder: Any, name: str, result: Any, args: list[Any], **flags: Any) -> Any:
    declared = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, declared, name), args, **flags)


def _contiguous(array: Any) -> bool:
    return isinstance(array, types.Array) and array.layout == "C"


@_primitive
def load(_: Any, array: Any, position: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = context.get_value_type(signature.return_type)
        return builder.load(_pointer(context, builder, signature, args, vector), align=1)

    return (_VectorType(array.dtype)(array, position), emit) if _contiguous(array) else None


@_primitive
def store(_: Any, array: Any, position: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _pointer(context, builder, signature, args, args[2].type), align=1)

    fits = _contiguous(array) and array.dtype == vector.element
    return (types.void(array, position, vector), emit) if fits else None


@_primitive
def load_as_floats(_: Any, array: Any, position: Any) -> Any:
    """Eight signed integers of any width, converted."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        integers = ir.VectorType(context.get_value_type(array.dtype), LANES)
        return builder.sitofp(builder.load(_pointer(context, builder, signature, args, integers), align=1), _FLOATS)

    return (_F32X8(array, position), emit) if _contiguous(array) else None


@_primitive
def prefetch(_: Any, array: Any, position: Any) -> Any:
    """Start fetching the cache line of one element. Harmless out of bounds."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = _pointer(context, builder, signature, args, ir.IntType(8), checked=False)
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), [address, _I32(0), _I32(3), _I32(1)])

    return (types.void(array, position), emit) if _contiguous(array) else None


def _repeat(builder: Any, scalar: Any) -> Any:
    first = builder.insert_element(_FLOATS(ir.Undefined), scalar, _I32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_I32, LANES)(None))


@_primitive
def splat(_: Any, number: Any) -> Any:
    """Eight copies of a number, as float32."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _repeat(builder, context.cast(builder, args[0], signature.args[0], types.float32))

    return _F32X8(number), emit


@_primitive
def load_splat(_: Any, array: Any, position: Any) -> Any:
    """Eight copies of one float32 element, without the test for a negative index that `splat(array[i])` makes."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        one = builder.load(_pointer(context, builder, signature, args, ir.VectorType(ir.FloatType(), 1)), align=4)
        return _repeat(builder, builder.extract_element(one, _I32(0)))

    return (_F32X8(array, position), emit) if _contiguous(array) and array.dtype == types.float32 else None


@_primitive
def fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c."""
    return _F32X8(a, b, c), lambda _, builder, __, args: _call(builder, "llvm.fmuladd.v8f32", _FLOATS, list(args))


@_primitive
def sqrt(_: Any, a: Any) -> Any:
    return _F32X8(a), lambda _, builder, __, args: _call(builder, "llvm.sqrt.v8f32", _FLOATS, list(args))


@_primitive
def total(_: Any, a: Any) -> Any:
    """The sum of the lanes."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        zero = ir.FloatType()(-0.0)
        return _call(builder, "llvm.vector.reduce.fadd.v8f32", zero.type, [zero, args[0]], fastmath=_RELAXED)

    return types.float32(a), emit


@_primitive
def maximum(_: Any, a: Any, b: Any) -> Any:
    return _F32X8(a, b), lambda _, builder, __, args: builder.select(builder.fcmp_ordered(">", *args), *args)


@_primitive
def minimum(_: Any, a: Any, b: Any) -> Any:
    return _F32X8(a, b), lambda _, builder, __, args: builder.select(builder.fcmp_ordered("<", *args), *args)


@_primitive
def exp2_floor(_: Any, a: Any) -> Any:
    """2 to the power of floor(a), for a in [-126, 127], with the remainder a - floor(a)."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        integers = ir.VectorType(_I32, LANES)
        whole = _call(builder, "llvm.floor.v8f32", _FLOATS, list(args))
        exponent = builder.add(builder.fptosi(whole, integers), integers([127] * LANES))
        power = builder.bitcast(builder.shl(exponent, integers([23] * LANES)), _FLOATS)
        return context.make_tuple(builder, signature.return_type, [power, builder.fsub(args[0], whole)])

    return types.UniTuple(_F32X8, 2)(a), emit


def _define_operator(symbol: Any, on_floats: str, on_integers: str) -> None:
    def typer(a: Any, b: Any) -> Any:
        return a if isinstance(a, _VectorType) and a == b else None

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return getattr(builder, on_floats if signature.return_type == _F32X8 else on_integers)(*args)

    type_callable(symbol)(lambda context: typer)
    lower_builtin(symbol, _VectorType, _VectorType)(emit)


for _name, _on_floats, _on_integers in [
    ("add", "fadd", "add"),
    ("sub", "fsub", "sub"),
    ("mul", "fmul", "mul"),
    ("truediv", "fdiv", "sdiv"),
]:
    _define_operator(getattr(operator, _name), _on_floats, _on_integers)
    _define_operator(getattr(operator, f"i{_name}"), _on_floats, _on_integers)


@_primitive
def totals(_: Any, a: Any, b: Any, c: Any, d: Any, e: Any, f: Any, g: Any, h: Any) -> Any:
    """The sums of eight vectors' lanes, as one vector: far quicker than eight calls of `total`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def fold(x: Any, y: Any, picks: list[int], step: int) -> Any:
            masks = [ir.VectorType(_I32, LANES)([pick + shift for pick in picks]) for shift in (0, step)]
            return builder.fadd(*(builder.shuffle_vector(x, y, mask) for mask in masks))

        neighbours = [0, 2, 8, 10, 4, 6, 12, 14]
        twos = [fold(args[i], args[i + 1], neighbours, 1) for i in range(0, LANES, 2)]
        fours = [fold(twos[i], twos[i + 1], neighbours, 1) for i in (0, 2)]
        return fold(fours[0], fours[1], [0, 1, 2, 3, 8, 9, 10, 11], 4)

    return _F32X8(a, b, c, d, e, f, g, h), emit


@_primitive
def add_saturating(_: Any, a: Any, b: Any) -> Any:
    """a + b for int16, stopping at the ends of the range."""
    return a(a, b), lambda _, builder, __, args: _call(builder, "llvm.sadd.sat.v16i16", args[0].type, list(args))


@_primitive
def to_shorts(_: Any, low: Any, high: Any) -> Any:
    """Two float vectors, whose values must fit, rounded into one of int16."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        rounded = [_call(builder, "llvm.rint.v8f32", _FLOATS, [half]) for half in args]
        wide = ir.VectorType(_I32, 2 * LANES)
        joined = builder.shuffle_vector(*rounded, wide(list(range(2 * LANES))))
        return builder.trunc(builder.fptosi(joined, wide), context.get_value_type(signature.return_type))

    return _VectorType(types.int16)(low, high), emit


@_primitive
def positive_bits(_: Any, a: Any) -> Any:
    """An integer whose bit i says whether lane i of an integer vector is above zero."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        above = builder.icmp_signed(">", args[0], args[0].type(None))
        return builder.zext(builder.bitcast(above, ir.IntType(a.count)), ir.IntType(64))

    return types.int64(a), emit


@_primitive
def lowest_bit(_: Any, bits: Any) -> Any:
    """The position of the lowest set bit of a non-zero int64."""
    return types.int64(types.int64), lambda _, builder, __, args: builder.cttz(args[0], ir.IntType(1)(1))
