"""How gnpkit compiles: the only module that sets Numba's options."""

import hashlib
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# `_nrt=False` turns off reference counting, which would be most of a step. Such code cannot allocate.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}
INLINE_OPTIONS: dict[str, Any] = {**_OPTIONS, "forceinline": True, "no_cfunc_wrapper": True}
_USER_OPTIONS: dict[str, Any] = {"boundscheck": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(rb"^from (gnpkit[\w.]*) import (\w*)", re.MULTILINE)


def inline(function: Function) -> Function:
    """Compile a function that only compiled code calls, into its callers."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, **INLINE_OPTIONS)(function))


def helper(function: Function) -> Function:
    """Like `inline`, for a function that is rarely called or large, and so is better left apart."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS)(function))


def jitable(function: Function) -> Function:
    """Like `inline`, but it stays a Python function, so a closure over it can be cached on disk."""
    return cast(Function, register_jitable(**INLINE_OPTIONS)(function))


def checked(function: Function) -> Function:
    """Compile a user's function. It may allocate, its indices are checked, and it is never cached."""
    return cast(Function, numba.njit(**_USER_OPTIONS)(function))


@cache
def checked_helper(function: Function) -> Function:
    """Let `checked` functions call this plain one."""
    return cast(Function, register_jitable(**_USER_OPTIONS)(function))


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    return cast(Function, _cached(numba.njit, function, nogil=True, no_cfunc_wrapper=True))


def fast_kernel(function: Function) -> Function:
    """A `kernel` whose float sums may be reordered. Not for code that acts, which exports must equal."""
    options = {"nogil": True, "no_cfunc_wrapper": True, "fastmath": {"reassoc", "contract", "nsz", "arcp"}}
    return cast(Function, _cached(numba.njit, function, **options))


@cache
def world_function(function: Callable[..., None], state_type: Any, cached: bool = True) -> Any:
    """Compile `advance(state, frame)`, which gets two pointers, into a C function with an `address`."""
    signature = types.void(types.CPointer(numba.from_dtype(state_type)), types.CPointer(types.float64))
    if not cached:
        return numba.cfunc(signature, error_model="numpy")(function)
    return _cached(lambda **options: numba.cfunc(signature, **options), function, _nrt=True)  # for carray


def entry_point(function: Callable[..., Any], *arguments: Any) -> Callable[..., Any]:
    """A kernel's machine code for arguments of these types, to call without the cost of dispatch."""
    dispatcher = cast(Any, function)
    if not hasattr(dispatcher, "overloads"):  # a Python function around a kernel
        return function
    signature = tuple(numba.typeof(argument) for argument in arguments)
    if signature in dispatcher.overloads:
        return cast(Callable[..., Any], dispatcher.overloads[signature].entry_point)
    return cast(Callable[..., Any], dispatcher.compile(signature))


def _cached(decorator: Callable[..., Any], function: Callable[..., Any], **options: Any) -> Any:
    # Numba notices only changes to the kernel's own file, so the cache entry's name covers the rest.
    if function.__module__.startswith("gnpkit."):
        function.__qualname__ = f"{function.__name__}_{source_hash(_ROOT, function.__module__)}"
    try:
        return decorator(cache=True, **_OPTIONS | options)(function)
    except RuntimeError:  # there is no writable place for a cache
        return decorator(**_OPTIONS | options)(function)


@cache
def source_hash(root: Path, module: str) -> str:
    """A hash of a module's source and of all the gnpkit source that it imports, however indirectly."""
    sources: dict[str, bytes] = {}
    waiting = [module]
    while waiting:
        name = waiting.pop()
        path = root.joinpath(*name.split(".")).with_suffix(".py")
        if name not in sources and path.is_file():
            sources[name] = path.read_bytes()
            for parent, child in _IMPORT.findall(sources[name]):
                waiting += [parent.decode(), f"{parent.decode()}.{child.decode()}"]
    return hashlib.sha256(b"".join(sources[name] for name in sorted(sources))).hexdigest()[:12]


def _call_world(context: Any, address: Any, state: Any, frame: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer = ir.IntType(8).as_pointer()
        function = ir.FunctionType(ir.VoidType(), [pointer, pointer]).as_pointer()
        builder.call(
            builder.inttoptr(arguments[0], function),
            [builder.inttoptr(argument, pointer) for argument in arguments[1:]],
        )

    return types.void(types.int64, types.int64, types.int64), generate


def _count_ones(context: Any, word: Any) -> Any:
    return word(word), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


def _lowest_one(context: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.Constant(ir.IntType(1), 0))

    return word(word), generate


def _narrow_vectors(context: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        set.add(builder.function.attributes, '"prefer-vector-width"="128"')
        return context.get_dummy_value()

    return types.void(), generate


# Keeps the calling function's loops off the wide registers. Code that may have used those must clear
# them before every call and return, which is a tenth of a step.
narrow_vectors: Callable[[], None] = intrinsic(_narrow_vectors)
call_world: Callable[[int, int, int], None] = intrinsic(_call_world)
count_ones: Callable[[Any], int] = intrinsic(_count_ones)
lowest_one: Callable[[Any], int] = intrinsic(_lowest_one)
