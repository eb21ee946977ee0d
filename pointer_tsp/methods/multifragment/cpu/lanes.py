"""A Numba type for LANES float32 numbers, which LLVM keeps in the processor's vector registers.

The network's loops are too short for automatic vectorisation, and its matrices too small for BLAS.
A plain number stands for itself in every lane. No index is checked.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

from pointer_tsp.problem.arrays import Floats
from pointer_tsp.support.kernels import inner_loop, kernel

LANES = 16
MANTISSA_BITS = 23  # of a float32
EXPONENT_BIAS = 127
ROUNDER = 1.5 * 2**MANTISSA_BITS  # float32 numbers of this size are all whole
VECTOR = ir.VectorType(ir.FloatType(), LANES)
INDEX = ir.IntType(32)
FUSED = ("contract",)  # a product and a sum may become one instruction

# Kernels call an intrinsic without its first argument, which a type checker cannot know.
intrinsic: Callable[..., Any] = extending.intrinsic
entry = inner_loop(error_model="numpy")
helper = inner_loop(error_model="numpy", no_cpython_wrapper=True, cache=False)
stage = kernel(error_model="numpy", no_cpython_wrapper=True, cache=False)  # it may allocate


class Lanes(types.Type):
    pass


lanes = Lanes("lanes")
register_model(Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, VECTOR))


def zeros(*shape: int) -> Floats:
    """A float32 array that begins on a cache line: a load that crosses two is slower."""
    memory = np.zeros(math.prod(shape) + LANES, np.float32)
    first = -(memory.ctypes.data // memory.itemsize) % LANES
    return memory[first : first - LANES].reshape(shape)


@stage
def on_cache_line(room: Floats) -> Floats:
    """For kernels, as `zeros` is for Python: the room, without its first few numbers."""
    return room[-(np.int64(room.ctypes.data) // 4) % LANES :]


def _shuffled(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(INDEX, LANES)(order))


def as_vector(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if kind == lanes:
        return value
    number = context.cast(builder, value, kind, types.float32)
    return _shuffled(builder, builder.insert_element(VECTOR(None), number, INDEX(0)), [0] * LANES)


def address(context: Any, builder: Any, kind: Any, value: Any, index: Any) -> Any:
    array = context.make_array(kind)(context, builder, value)
    first = cgutils.get_item_pointer(context, builder, kind, array, index)
    return builder.bitcast(first, VECTOR.as_pointer())


@intrinsic
def spread(_: Any, number: Any) -> Any:
    """The number in every lane."""

    def build(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return as_vector(context, builder, number, values[0])

    return lanes(number), build


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """The numbers from `array[index]` on, along the last axis."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        index = cgutils.unpack_tuple(builder, values[1])
        return builder.load(address(context, builder, array, values[0], index), align=4, typ=VECTOR)

    return lanes(array, types.UniTuple(types.intp, array.ndim)), build


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        vector = as_vector(context, builder, value, values[2])
        index = cgutils.unpack_tuple(builder, values[1])
        builder.store(vector, address(context, builder, array, values[0], index), align=4)

    return types.void(array, types.UniTuple(types.intp, array.ndim), value), build


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Begin to bring what `load` would read into the cache, and do not wait for it."""

    def build(context: Any, builder: Any, _: Any, values: Any) -> None:
        index = cgutils.unpack_tuple(builder, values[1])
        place = address(context, builder, array, values[0], index)
        place = builder.bitcast(place, cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [place.type, INDEX, INDEX, INDEX])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        # LLVM's three numbers say: to be read, into the first cache, and data rather than code.
        builder.call(function, [place, INDEX(0), INDEX(3), INDEX(1)])

    return types.void(array, types.UniTuple(types.intp, array.ndim)), build


@intrinsic
def power_of_two(_: Any, a: Any) -> Any:
    """2 to the whole number that the lowest bits of `a` hold, as they do after adding ROUNDER."""

    def build(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        whole = ir.VectorType(INDEX, LANES)
        exponent = builder.add(builder.bitcast(values[0], whole), whole([EXPONENT_BIAS] * LANES))
        return builder.bitcast(builder.shl(exponent, whole([MANTISSA_BITS] * LANES)), VECTOR)

    return lanes(a), build


def _lane_by_lane(instruction: Callable[..., Any]) -> Any:
    @intrinsic
    def apply(_: Any, a: Any, b: Any) -> Any:
        def build(context: Any, builder: Any, _: Any, values: Any) -> Any:
            vectors = (as_vector(context, builder, *x) for x in zip((a, b), values, strict=True))
            return instruction(builder, *vectors)

        return lanes(a, b), build

    return apply


def _across_lanes(instruction: Callable[..., Any]) -> Any:
    @intrinsic
    def apply(_: Any, a: Any) -> Any:
        def build(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
            vector = values[0]
            half = LANES
            while half > 1:
                half //= 2
                other = _shuffled(builder, vector, [lane ^ half for lane in range(LANES)])
                vector = instruction(builder, vector, other)
            return builder.extract_element(vector, INDEX(0))

        return types.float32(a), build

    return apply


def _add(builder: Any, a: Any, b: Any) -> Any:
    return builder.fadd(a, b, flags=FUSED)


def _above(builder: Any, a: Any, b: Any) -> Any:
    """1 or 0."""
    return builder.uitofp(builder.fcmp_ordered(">", a, b), VECTOR)


def larger(builder: Any, a: Any, b: Any) -> Any:
    """A NaN in `a` stays, so that diverged weights show."""
    return builder.select(builder.fcmp_ordered("<", a, b), b, a)


def _smaller(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", b, a), b, a)


def _give_operator(symbol: Callable[..., Any], instruction: Callable[..., Any]) -> None:
    apply = _lane_by_lane(instruction)
    overload(symbol)(lambda a, b: (lambda a, b: apply(a, b)) if lanes in (a, b) else None)


_give_operator(operator.add, _add)
_give_operator(operator.sub, lambda builder, a, b: builder.fsub(a, b, flags=FUSED))
_give_operator(operator.mul, lambda builder, a, b: builder.fmul(a, b, flags=FUSED))
_give_operator(operator.truediv, lambda builder, a, b: builder.fdiv(a, b))
_give_operator(operator.gt, _above)
maximum = _lane_by_lane(larger)
minimum = _lane_by_lane(_smaller)
total = _across_lanes(_add)
