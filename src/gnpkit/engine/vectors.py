"""Four-lane arithmetic, which Numba does not find by itself in loops over scattered rows."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from gnpkit.arrays import Array


def _add_four(context: Any, target: Any, at: Any, source: Any, start: Any, scale: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        lanes = ir.VectorType(ir.FloatType(), 4)

        def address(argument: int) -> Any:
            array = context.make_array(signature.args[argument])(context, builder, arguments[argument])
            return builder.bitcast(builder.gep(array.data, [arguments[argument + 1]]), lanes.as_pointer())

        factor = ir.Constant(lanes, ir.Undefined)
        for lane in range(4):
            factor = builder.insert_element(factor, arguments[4], ir.Constant(ir.IntType(32), lane))
        change = builder.fmul(builder.load(address(2), align=4), factor)
        builder.store(builder.fadd(builder.load(address(0), align=4), change), address(0), align=4)

    if all(array.dtype == types.float32 and array.layout == "C" for array in (target, source)):
        return types.void(target, types.int64, source, types.int64, types.float32), generate
    return None


# target.flat[at : at + 4] += scale * source.flat[start : start + 4], for contiguous float32 arrays
add_four: Callable[[Array, int, Array, int, Any], None] = intrinsic(_add_four)
