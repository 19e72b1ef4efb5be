"""A hash table of distinct sequences. A slot holds 31 bits of a sequence's hash above its number plus one."""

from bloodmark.reads.kernels.vectors import (
    INTS,
    TEXT,
    WORDS,
    copy_bytes,
    first_bits,
    helper,
    mixed,
    prefetch,
    same_bytes,
    word_at,
)

LOOK_AHEAD = 8  # reads between asking memory for a slot and using it
LOW_HALF = 0xFFFFFFFF


@helper
def hash_of(text: TEXT, at: int, length: int) -> int:
    value = length
    while length > 0:
        first = word_at(text, at) & first_bits(8 * length)
        second = word_at(text, at + 8) & first_bits(8 * length - 64)
        third = word_at(text, at + 16) & first_bits(8 * length - 128)
        fourth = word_at(text, at + 24) & first_bits(8 * length - 192)
        value = mixed(mixed(first, second) ^ third, value ^ fourth)
        at, length = at + 32, length - 32
    return value & (LOW_HALF >> 1)


@helper
def likely_number(slots: WORDS, slot: int) -> int:
    return max((slots[slot] & LOW_HALF) - 1, 0)


def add_sequences(
    text: TEXT,
    starts: WORDS,
    lengths: WORDS,
    counts: WORDS,
    reads: int,
    numbers: INTS,
    slots: WORDS,
    slot_mask: int,
    bases: TEXT,
    offsets: INTS,
    totals: WORDS,
    size: int,
) -> int:
    """Count each read under its sequence, whose number goes to `numbers`. Returns the table's new size.

    The table must have room for every read to be new.
    """
    for read in range(reads):
        numbers[read] = hash_of(text, starts[read], lengths[read])
    for read in range(reads):
        # Each step needs what the one before fetched: the slot, the offset, the bases.
        prefetch(slots, numbers[min(read + 3 * LOOK_AHEAD, reads - 1)] & slot_mask)
        later = likely_number(slots, numbers[min(read + 2 * LOOK_AHEAD, reads - 1)] & slot_mask)
        prefetch(offsets, later)
        prefetch(totals, later)
        sooner = likely_number(slots, numbers[min(read + LOOK_AHEAD, reads - 1)] & slot_mask)
        prefetch(bases, offsets[sooner])
        prefetch(bases, offsets[sooner] + 63)
        start, length, value = starts[read], lengths[read], numbers[read]
        slot = value & slot_mask
        while True:
            number = (slots[slot] & LOW_HALF) - 1
            if number < 0:
                number, size = size, size + 1
                slots[slot] = value << 32 | size
                for done in range(0, length, 64):
                    copy_bytes(text, start + done, bases, offsets[number] + done)
                offsets[size] = offsets[number] + length
                break
            alike = slots[slot] >> 32 == value and offsets[number + 1] - offsets[number] == length
            if alike and same_bytes(text, start, bases, offsets[number], length):
                break
            slot = (slot + 1) & slot_mask
        totals[number] += counts[read]
        numbers[read] = number
    return size


def move_slots(old: WORDS, old_size: int, slots: WORDS, slot_mask: int) -> int:
    for i in range(old_size):
        if old[i]:
            slot = old[i] >> 32 & slot_mask
            while slots[slot]:
                slot = (slot + 1) & slot_mask
            slots[slot] = old[i]
    return 0
