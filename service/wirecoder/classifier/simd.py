"""Vector instructions for kernels, where the compiler does not find them by itself.

A `Vector` is a fixed number of float32 lanes that stays in registers. LLVM maps it to whatever the processor has. An
offset counts items from the start of an array, which must be C-contiguous, and is not checked.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

Vector = Any
"""It has `+` and `*`, lane by lane. The right operand may be a plain number."""

BLOCK = 64
"""How many 16-bit scores `count_at_least` reads."""

_FLOAT, _WORD = ir.FloatType(), ir.IntType(32)
_FLAGS = ("reassoc", "contract", "nsz")


class _VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, lanes: int) -> None:
        self.lanes = lanes
        super().__init__(f"Vector({lanes})")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _VectorType) -> None:
        super().__init__(manager, kind, ir.VectorType(_FLOAT, kind.lanes))


def _intrinsic(typing: Callable[..., Any]) -> Callable[..., Any]:
    compiled: Callable[..., Any] = intrinsic(prefer_literal=True)(typing)
    return compiled


def _address(context: Any, builder: Any, signature: Any, arguments: Any, vector: Any) -> Any:
    """Of the first argument's item at the second, as a pointer to `vector`."""
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    offset = context.cast(builder, arguments[1], signature.args[1], types.intp)
    return builder.bitcast(builder.gep(data, [offset]), vector.as_pointer())


def _repeated(builder: Any, value: Any, lanes: int) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, lanes)(ir.Undefined), value, _WORD(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_WORD, lanes)(None))


def _is_flat(array: Any, dtype: Any) -> bool:
    return bool(isinstance(array, types.Array) and array.layout == "C" and array.dtype == dtype)


@_intrinsic
def load(_: Any, array: Any, offset: Any, lanes: Any) -> Any:
    """The items from `offset` on. `lanes` must be a constant."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = context.get_value_type(signature.return_type)
        return builder.load(_address(context, builder, signature, arguments, vector), align=4)

    if _is_flat(array, types.float32) and isinstance(lanes, types.IntegerLiteral):
        return _VectorType(lanes.literal_value)(array, offset, lanes), emit
    return None


@_intrinsic
def store(_: Any, array: Any, offset: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments, arguments[2].type), align=4)

    return (types.void(array, offset, vector), emit) if _is_flat(array, types.float32) else None


def _lane_by_lane(combine: Callable[[Any, Any, Any], Any]) -> Callable[[Vector, Vector | float], Vector]:
    def typing(_: Any, left: Any, right: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            first, second = arguments
            if right != left:
                second = _repeated(builder, context.cast(builder, second, right, types.float32), left.lanes)
            return combine(builder, first, second)

        return left(left, right), emit

    return _intrinsic(typing)


_add = _lane_by_lane(lambda builder, left, right: builder.fadd(left, right, flags=_FLAGS))
_multiply = _lane_by_lane(lambda builder, left, right: builder.fmul(left, right, flags=_FLAGS))
maximum = _lane_by_lane(
    lambda builder, left, right: builder.select(builder.fcmp_ordered(">", left, right), left, right)
)


def _as_operator(symbol: Any, operation: Callable[[Vector, Vector], Vector]) -> None:
    def typing(left: Any, right: Any) -> Any:
        return (lambda left, right: operation(left, right)) if isinstance(left, _VectorType) else None

    overload(symbol, strict=False)(typing)


_as_operator(operator.add, _add)
_as_operator(operator.mul, _multiply)


@_intrinsic
def total(_: Any, vector: Any) -> Any:
    """The sum of the lanes."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        shape = ir.FunctionType(_FLOAT, [_FLOAT, arguments[0].type])
        reduce = cgutils.get_or_insert_function(builder.module, shape, f"llvm.vector.reduce.fadd.v{vector.lanes}f32")
        return builder.call(reduce, [_FLOAT(0), arguments[0]], fastmath=_FLAGS)

    return types.float32(vector), emit


@_intrinsic
def count_at_least(_: Any, scores: Any, offset: Any, least: Any) -> Any:
    """How many of the BLOCK uint16 scores from `offset` on reach `least`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        block = builder.load(
            _address(context, builder, signature, arguments, ir.VectorType(ir.IntType(16), BLOCK)), align=2
        )
        bar = _repeated(builder, context.cast(builder, arguments[2], least, types.uint16), BLOCK)
        return builder.ctpop(builder.bitcast(builder.icmp_unsigned(">=", block, bar), ir.IntType(BLOCK)))

    return (types.int64(scores, offset, least), emit) if _is_flat(scores, types.uint16) else None
