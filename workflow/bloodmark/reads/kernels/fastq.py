"""Finds and checks the records of a block of four-line FASTQ."""

from bloodmark.reads.kernels.codes import BAD_BASE, BAD_QUALITY, BAD_STRUCTURE, INCOMPLETE
from bloodmark.reads.kernels.vectors import (
    TEXT,
    WORDS,
    equal_to,
    first_bits,
    helper,
    lowest_bit,
    outside,
    same_bytes,
)

AT, PLUS, NEWLINE, RETURN, A, C, G, T, LOWEST_QUALITY, HIGHEST_QUALITY = b"@+\n\rACGT!~"


@helper
def next_line(text: TEXT, at: int) -> int:
    found = equal_to(text, at, NEWLINE)
    while not found:
        at += 64
        found = equal_to(text, at, NEWLINE)
    return at + lowest_bit(found) + 1


@helper
def check_letters(text: TEXT, bases: int, qualities: int, length: int, alphabet: TEXT) -> int:
    """The fault of a read, or 0. Bases are respelt in place."""
    done = 0
    while done < length:
        at, wanted = bases + done, first_bits(length - done)
        if outside(text, qualities + done, LOWEST_QUALITY, HIGHEST_QUALITY) & wanted:
            return BAD_QUALITY
        plain = equal_to(text, at, A) | equal_to(text, at, C) | equal_to(text, at, G) | equal_to(text, at, T)
        unusual = wanted & ~plain
        while unusual:
            bit = lowest_bit(unusual)
            letter = alphabet[text[at + bit]]
            if not letter:
                return BAD_BASE
            text[at + bit] = letter
            unusual ^= 1 << bit
        done += 64
    return 0


def scan_fastq(
    text: TEXT,
    at: int,
    end: int,
    alphabet: TEXT,
    starts: WORDS,
    lengths: WORDS,
    qualities: WORDS,
    stop: WORDS,
) -> int:
    """Count the sound records from `at`. `stop` gets the place of the next one and why it was not taken.

    Newlines must follow `end`, so that every search ends. The outputs need room for a record every six bytes.
    """
    records, fault = 0, INCOMPLETE
    while at < end:
        bases = next_line(text, at)
        plus = next_line(text, bases)
        quality = plus + 2 if text[plus + 1] == NEWLINE else next_line(text, plus)
        length = plus - 1 - bases
        if quality + length >= end:
            break
        if text[at] != AT or text[plus] != PLUS or text[quality + length] != NEWLINE:
            fault = BAD_STRUCTURE
            break
        windows = 1 if text[plus - 2] == RETURN and text[quality + length - 1] == RETURN else 0
        titled = quality - plus > 2 + windows
        if titled and not (
            quality - plus == bases - at and same_bytes(text, at + 1, text, plus + 1, bases - at - 1)
        ):
            fault = BAD_STRUCTURE
            break
        fault = check_letters(text, bases, quality, length - windows, alphabet)
        if fault:
            break
        starts[records], lengths[records], qualities[records] = bases, length - windows, quality
        records += 1
        at = quality + length + 1
    stop[0], stop[1] = at, fault
    return records
