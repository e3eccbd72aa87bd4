"""Finding the nearest of a list of positions, many at a time. These searches are much of a step."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic

from gnpkit.engine.jit import helper, inline, narrow_vectors
from gnpkit.worlds.tileworld.board import COLUMNS, SHIFT, State

FEW, MANY = 4, 32
_NONE = 0xFFFFFFFF


def _searcher(lanes: int) -> Callable[[State, int, int, int, int], int]:
    """`search(state, first, count, position, floor)` gives the least `key - floor`, in 32 bits without a
    sign, of up to `lanes` positions. It reads that many cells whatever the count; the grid follows the
    lists, so they are the state's."""
    whole = ir.IntType(32)
    vector = ir.VectorType(whole, lanes)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def spread(number: Any) -> Any:
            one = builder.insert_element(vector(ir.Undefined), builder.trunc(number, whole), whole(0))
            return builder.shuffle_vector(one, one, vector(0))

        def apart(one: Any, other: Any) -> Any:
            gap = builder.sub(one, other)
            return builder.select(builder.icmp_signed("<", gap, vector(0)), builder.neg(gap), gap)

        state, first = arguments[:2]
        count, position, floor = map(spread, arguments[2:])
        if isinstance(signature.args[0], types.Array):
            state = context.make_array(signature.args[0])(context, builder, state).data
        others = builder.load(builder.bitcast(builder.gep(state, [first]), vector.as_pointer()), align=4)
        rows = apart(*(builder.lshr(one, vector(SHIFT)) for one in (others, position)))
        columns = apart(*(builder.and_(one, vector(COLUMNS)) for one in (others, position)))
        keys = builder.or_(builder.shl(builder.add(rows, columns), vector(2 * SHIFT)), others)
        listed = builder.icmp_signed("<", vector(list(range(lanes))), count)
        keys = builder.select(listed, builder.sub(keys, floor), vector(-1))
        name = f"llvm.vector.reduce.umin.v{lanes}i32"
        least = get_or_insert_function(builder.module, ir.FunctionType(whole, [vector]), name)
        return builder.zext(builder.call(least, [keys]), ir.IntType(64))

    def search(context: Any, state: Any, first: Any, count: Any, position: Any, floor: Any) -> Any:
        return types.int64(state, *[types.int64] * 4), generate

    return intrinsic(search)  # type: ignore[no-any-return]


_search_few, _search_many = _searcher(FEW), _searcher(MANY)


@helper
def _search_all(state: State, first: int, count: int, position: int, floor: int) -> int:
    least = _search_many(state, first, count, position, floor)
    for done in range(MANY, count, MANY):
        least = min(least, _search_many(state, first + done, count - done, position, floor))
    return least


@inline
def nearest(state: State, first: int, count: int, position: int, after: int) -> int:
    """The least key, `distance << 20 | position`, above `after` among `count` positions, else `after`."""
    narrow_vectors()
    if count <= FEW:
        least = _search_few(state, first, count, position, after + 1)
    else:
        least = _search_all(state, first, count, position, after + 1)
    return after if least == _NONE else least + after + 1
