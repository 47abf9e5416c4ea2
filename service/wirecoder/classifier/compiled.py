"""What every compiled kernel shares: how it is compiled, and the flat arrays that it takes and returns.

Kernels check no bounds. Each states its preconditions, and its Python caller must meet them. Hot loops count in
`np.uint64`, which spares them Numba's test for a negative index.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from wirecoder.classifier.kernel_cache import enable_caching

Array = np.ndarray[Any, np.dtype[Any]]
Function = TypeVar("Function", bound=Callable[..., Any])

# Casts for kernels, whose results are plain numbers as far as the type checker need know.
int64 = cast(Callable[[Any], int], np.int64)
float32 = cast(Callable[[Any], float], np.float32)

# Sums may be reordered and fused, so that they run on vector units. NaN and infinity keep their meaning.
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}}


def kernel(function: Function) -> Function:
    """Compile on first use and cache on disk. A kernel releases the GIL while it runs."""
    compiled = numba.njit(no_cfunc_wrapper=True, **_OPTIONS)(function)
    enable_caching(compiled)
    return cast(Function, compiled)


def step(function: Function) -> Function:
    """A function that only kernels call. It has no wrapper for Python, which makes it quicker to compile."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS)(function))


def inner_step(function: Function) -> Function:
    """A step that is inlined and counts no references. In an inner loop those atomic counts cost more than the work.

    It may not make or return an array, nor call anything but `row_of` and other inner steps.
    """
    options = {"_nrt": False, "forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(**options, **_OPTIONS)(function))


def _inlined(function: Function) -> Function:
    return cast(Function, numba.njit(inline="always")(function))


class Rows(NamedTuple):
    """A CSR sparse matrix: row `i` pairs `keys[starts[i]:starts[i + 1]]` with the same slice of `values`.

    Starts are int64 and values float32. Keys are uint32, which spares a kernel the test for a negative index. An entry
    is one key with its value, and is known by its index in those arrays.
    """

    starts: Array
    keys: Array
    values: Array

    @classmethod
    def of(cls, rows: Iterable[Sequence[int]]) -> "Rows":
        """A row for each sequence of keys, with every value 1."""
        listed = list(rows)
        keys = np.array([key for row in listed for key in row], np.uint32)
        return cls(starts_of([len(row) for row in listed]), keys, np.ones(len(keys), np.float32))

    @classmethod
    def joined(cls, parts: Sequence["Rows"]) -> "Rows":
        """The rows of all the parts, one part after another."""
        parts = parts or [cls.of([])]
        return cls(
            starts_of(np.concatenate([part.lengths for part in parts])),
            np.concatenate([part.keys for part in parts]),
            np.concatenate([part.values for part in parts]),
        )

    @classmethod
    def from_matrix(cls, matrix: Any) -> "Rows":
        rows = matrix.tocsr()
        return cls(rows.indptr.astype(np.int64), rows.indices.astype(np.uint32), rows.data.astype(np.float32))

    def matrix(self, width: int) -> Any:
        """As a SciPy CSR array with a copy of the keys and values, since SciPy sorts them in place."""
        from scipy.sparse import csr_array  # Only fitting needs SciPy, and it is slow to import.

        index = np.int32 if len(self.keys) < 2**31 else np.int64
        return csr_array((self.values.copy(), self.keys.astype(index), self.starts.astype(index)), (self.height, width))

    @property
    def height(self) -> int:
        return len(self.starts) - 1

    @property
    def lengths(self) -> Array:
        return np.diff(self.starts)

    @property
    def owners(self) -> Array:
        """The row that each entry is in."""
        return np.repeat(np.arange(self.height, dtype=np.uint32), self.lengths)

    def copy(self) -> "Rows":
        """A copy of exactly this size. A kernel's result is a view that keeps its larger buffers alive."""
        return Rows(self.starts.copy(), self.keys.copy(), self.values.copy())

    def span(self, row: int) -> slice:
        """The slice of `keys` and `values` that holds one row."""
        return slice(self.starts[row], self.starts[row + 1])

    def take(self, rows: Array) -> "Rows":
        """The given rows, in the given order."""
        starts = starts_of(self.starts[rows + 1] - self.starts[rows])
        return Rows(starts, *(reordered(column, self.starts[rows], starts) for column in (self.keys, self.values)))

    def where(self, kept: Array) -> "Rows":
        """The same rows, with only the entries for which `kept` is true."""
        return Rows(starts_of(kept)[self.starts], self.keys[kept], self.values[kept])


def starts_of(lengths: Array | Sequence[int]) -> Array:
    """Where rows of these lengths start, and then where the last one ends."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def reordered(column: Array, sources: Array, starts: Array) -> Array:
    """Gather slices of an array of 4-byte items: the one that begins at `sources[i]` goes to `starts[i]`."""
    return _reordered(column.view(np.uint32), sources, starts).view(column.dtype)


@kernel
def _reordered(column: Array, sources: Array, starts: Array) -> Array:
    moved = np.empty(starts[-1], np.uint32)
    for row, source in enumerate(sources):
        for offset in range(starts[row + 1] - starts[row]):
            moved[np.uint64(starts[row] + offset)] = column[np.uint64(source + offset)]
    return moved


@_inlined
def row_of(rows: Rows, row: int) -> tuple[Array, Array]:
    """For kernels. Python uses `Rows.span`, as a call from there would compile this afresh in each process."""
    start, end = rows.starts[row], rows.starts[row + 1]
    return rows.keys[start:end], rows.values[start:end]


@step
def room_for(height: int, entries: int) -> Rows:
    """Rows for a kernel to fill in order, setting each one's end in `starts`, and then to pass to `filled`."""
    starts = np.empty(height + 1, np.int64)
    starts[0] = 0
    return Rows(starts, np.empty(entries, np.uint32), np.empty(entries, np.float32))


@step
def with_room(rows: Rows, entries: int) -> Rows:
    """The same rows, copied to larger buffers if `entries` entries would not fit."""
    if entries <= len(rows.keys):
        return rows
    keys, values = np.empty(2 * entries, np.uint32), np.empty(2 * entries, np.float32)
    for entry in range(len(rows.keys)):
        keys[entry], values[entry] = rows.keys[entry], rows.values[entry]
    return Rows(rows.starts, keys, values)


@step
def filled(rows: Rows) -> Rows:
    """A view of the rows without the room that was not used."""
    return Rows(rows.starts, rows.keys[: rows.starts[-1]], rows.values[: rows.starts[-1]])


@inner_step
def rank(keys: Array, values: Array, count: int, key: int, value: float) -> int:
    """Insert a pair into a top-k list that holds `count` pairs, highest value first, and return the new count.

    Of equal values, the one inserted earlier leads. Once the arrays are full, the lowest pair drops out.
    """
    if count == len(keys):
        if count == 0 or value <= values[count - 1]:
            return count
        count -= 1
    position = count
    while position > 0 and values[position - 1] < value:
        keys[position], values[position] = keys[position - 1], values[position - 1]
        position -= 1
    keys[position], values[position] = key, value
    return count + 1


def _prefetch_typing(_: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.gep(data, [context.cast(builder, arguments[1], index, numba.intp)])
        word, pointer = ir.IntType(32), ir.IntType(8).as_pointer()
        hint = builder.module.declare_intrinsic(
            "llvm.prefetch", [pointer], ir.FunctionType(ir.VoidType(), [pointer, word, word, word])
        )
        # LLVM's flags: for reading (0), keep in every level of the cache (3), data and not instructions (1).
        builder.call(hint, [builder.bitcast(address, pointer), word(0), word(3), word(1)])

    return numba.void(array, index), emit


prefetch: Callable[[Array, int], None] = intrinsic(_prefetch_typing)
"""Ask for an entry to be brought into the cache, without waiting. Any index is safe."""


@inner_step
def prefetch_rows(rows: tuple[Array, Array, Array], wanted: Array) -> None:
    """Prefetch the start of each wanted row, so that the cache misses overlap instead of coming one by one."""
    starts, keys, values = rows
    for row in wanted:
        prefetch(keys, starts[row])
        prefetch(values, starts[row])


@inner_step
def value_at(keys: Array, values: Array, key: int) -> float:
    """The value of `key`, or zero if it is absent, by binary search of the sorted `keys`."""
    low, size = np.uint64(0), np.uint64(len(keys))
    while size > 1:
        half = size >> np.uint64(1)
        low += half * np.uint64(keys[low + half] <= key)
        size -= half
    return float32(values[low]) * float32(keys[low] == key) if size else float32(0)
