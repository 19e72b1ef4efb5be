"""Operations on 64 bytes or 64 bits at once, which LLVM turns into the processor's vector instructions.

A mask is an int64 whose bit i speaks of the byte at `at + i`.
"""

from collections.abc import Callable
from typing import Annotated, Any

from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic

BIT, BYTE, INT, WORD = (ir.IntType(bits) for bits in (1, 8, 32, 64))
BYTES = ir.VectorType(BYTE, 64)
TEXT = Annotated[Any, types.CPointer(types.uint8)]
INTS = Annotated[Any, types.CPointer(types.int32)]
WORDS = Annotated[Any, types.CPointer(types.int64)]

helper = njit(error_model="numpy", forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True)  # type: ignore[call-overload]


def numba_type(hint: Any) -> Any:
    return types.int64 if hint is int else hint.__metadata__[0]


def operation(*parameters: Any) -> Callable[[Callable[..., Any]], Any]:
    """Make a numba function, returning an int64, from one that emits its instructions. None takes any type."""

    def define(emit: Callable[..., Any]) -> Any:
        @intrinsic
        def instructions(typing: Any, *given: Any) -> Any:
            def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
                items = zip(cgutils.unpack_tuple(builder, values[0]), given, parameters, strict=True)
                return emit(
                    builder,
                    *(
                        context.cast(builder, value, kind, numba_type(wanted) if wanted else kind)
                        for value, kind, wanted in items
                    ),
                )

            return types.int64(types.StarArgTuple.from_types(given)), generate

        return instructions

    return define


def pointer(builder: Any, array: Any, at: Any, kind: Any) -> Any:
    return builder.bitcast(builder.gep(array, [at]), kind.as_pointer())


def load(builder: Any, array: Any, at: Any, kind: Any = BYTES) -> Any:
    return builder.load(pointer(builder, array, at, kind), align=1)


def repeated(builder: Any, byte: Any) -> Any:
    first = builder.insert_element(BYTES(None), builder.trunc(byte, BYTE), INT(0))
    return builder.shuffle_vector(first, first, ir.VectorType(INT, 64)(None))


def mask_of(builder: Any, comparison: str, left: Any, right: Any) -> Any:
    """The empty assembly hides where the mask came from.

    Else LLVM turns `&` and `|` of masks back into vectors of 64 bits, which without AVX-512 it builds bit by bit.
    """
    mask = builder.bitcast(builder.icmp_unsigned(comparison, left, right), WORD)
    return builder.asm(ir.FunctionType(WORD, [WORD]), "", "=r,0", [mask], side_effect=False)


@operation(TEXT, int, int)
def equal_to(builder: Any, text: Any, at: Any, byte: Any) -> Any:
    return mask_of(builder, "==", load(builder, text, at), repeated(builder, byte))


@operation(TEXT, int, int, int)
def outside(builder: Any, text: Any, at: Any, lowest: Any, highest: Any) -> Any:
    above_lowest = builder.sub(load(builder, text, at), repeated(builder, lowest))
    return mask_of(builder, ">", above_lowest, repeated(builder, builder.sub(highest, lowest)))


@operation(TEXT, int, TEXT, int)
def differing(builder: Any, text: Any, at: Any, other: Any, other_at: Any) -> Any:
    return mask_of(builder, "!=", load(builder, text, at), load(builder, other, other_at))


@operation(TEXT, int, TEXT, int)
def copy_bytes(builder: Any, text: Any, at: Any, target: Any, target_at: Any) -> Any:
    builder.store(load(builder, text, at), pointer(builder, target, target_at, BYTES), align=1)
    return WORD(0)


@operation(TEXT, int, int, INTS, int)
def add_bytes(builder: Any, text: Any, at: Any, count: Any, sums: Any, sums_at: Any) -> Any:
    """Add each of the first `count` bytes, 64 at most, to its own sum."""
    wide = ir.VectorType(INT, 64)
    wanted = builder.icmp_signed("<", BYTES(list(range(64))), repeated(builder, count))
    added = builder.zext(builder.select(wanted, load(builder, text, at), BYTES(None)), wide)
    total = builder.add(load(builder, sums, sums_at, wide), added)
    builder.store(total, pointer(builder, sums, sums_at, wide), align=1)
    return WORD(0)


@operation(TEXT, int)
def word_at(builder: Any, text: Any, at: Any) -> Any:
    return load(builder, text, at, WORD)


@operation(None, int)
def prefetch(builder: Any, array: Any, at: Any) -> Any:
    kind = ir.FunctionType(ir.VoidType(), [BYTE.as_pointer(), INT, INT, INT])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(function, [pointer(builder, array, at, BYTE), INT(0), INT(3), INT(1)])
    return WORD(0)


@operation(int, int)
def mixed(builder: Any, left: Any, right: Any) -> Any:
    """A hash of two words: the halves of their 128-bit product, folded together."""
    double = ir.IntType(128)
    left, right = builder.xor(left, WORD(0x2D358DCCAA6C78A5)), builder.xor(right, WORD(0x4B33A62ED433D4A3))
    product = builder.mul(builder.zext(left, double), builder.zext(right, double))
    return builder.trunc(builder.xor(product, builder.lshr(product, double(64))), WORD)


@operation(int)
def lowest_bit(builder: Any, mask: Any) -> Any:
    return builder.cttz(mask, BIT(0))


@operation(int)
def count_bits(builder: Any, mask: Any) -> Any:
    return builder.ctpop(mask)


@helper
def first_bits(count: int) -> int:
    """The mask of the first `count` bytes: none below 1, all from 64."""
    return ~(-1 << max(count, 0)) if count < 64 else -1


@helper
def same_bytes(text: Any, at: int, other: Any, other_at: int, count: int) -> bool:
    done = 0
    while not differing(text, at + done, other, other_at + done) & first_bits(count - done):
        done += 64
        if done >= count:
            return True
    return False
