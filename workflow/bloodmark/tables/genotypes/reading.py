"""Tables of HLA alleles and KIR genes."""

import re
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path

import numpy as np

from bloodmark.dataset import Dataset
from bloodmark.errors import InputError, listed, suggest
from bloodmark.io.alleles import (
    LETTER_CODE,
    ascending,
    common_depth,
    cut,
    depth,
    is_untyped,
    parse_allele,
    parse_code,
)
from bloodmark.settings.genotypes import GenotypeSettings
from bloodmark.settings.tables import TableSettings
from bloodmark.tables.genotypes.columns import HLA_LOCUS, check_count, gene_name, group_columns, is_kir
from bloodmark.tables.genotypes.haplotypes import carries
from bloodmark.tables.genotypes.loci_in_cells import name_loci
from bloodmark.tables.text_table import read_text_table

DECIMALS = r"([.,]0+)?(E\+0+)?"  # as a spreadsheet may format a whole number
PRESENT = re.compile(rf"[1-4]{DECIMALS}|\+|POS(ITIVE)?|P(RESENT)?|Y(ES)?|T(RUE)?")
ABSENT = re.compile(rf"0{DECIMALS}|[-\u2013\u2212]|NEG(ATIVE)?|A(BSENT)?|NO?|F(ALSE)?")
# Between two alleles in one cell. Beside any of these, `/` lists the alternatives for one allele.
BETWEEN = re.compile(r"\s*[+,;]\s*|(?<![*/])\s+(?![*/])")

Calls = tuple[str, ...]  # a locus's two alleles, or a KIR gene's "1" or "0"; "" if untyped


def read_genotypes(
    paths: Sequence[Path],
    sample_ids: Sequence[str],
    settings: GenotypeSettings,
    tables: TableSettings | None = None,
) -> Dataset:
    """Several tables may hold different loci, different people, or both."""
    typed: dict[str, dict[str, Calls]] = {}
    found: set[str] = set()
    messages: list[str] = []
    for path in paths:
        table = read_text_table(path, sample_ids, tables, messages)
        found.update(table[0])
        add_calls(path, table, settings, typed, messages)
    where = listed(paths)
    if absent := [sample for sample in sample_ids if sample not in found]:
        raise InputError(
            f"{where}: no genotypes for {listed(absent)}. Add them, or remove them from the sheet."
        )
    for name in map(gene_name, (*settings.loci, *settings.codes)):
        if name not in typed:
            raise InputError(
                f"{where}: the config names a locus {name!r} that is not here. {suggest(name, typed)}"
            )
    if not any(any(calls) for people in typed.values() for calls in people.values()):
        raise InputError(
            f"{where}: no column holds alleles or KIR genes. Give each locus two columns, such as A_1 and A_2, "
            "and each KIR gene one, such as KIR2DL1."
        )
    features, blocks = [], []
    for name, people in sorted(typed.items()):
        width = len(next(iter(people.values())))
        features += [name] if width == 1 else [f"{name}_1", f"{name}_2"]
        blocks.append(np.array([people.get(sample, ("",) * width) for sample in sample_ids]))
        messages += resolution_messages(name, blocks[-1])
    values = np.hstack(blocks)
    if blank := np.asarray(sample_ids)[(values == "").all(axis=1)].tolist():
        raise InputError(f"{where}: nothing is typed for {listed(blank)}. Remove them from the sheet.")
    data = Dataset(
        "genotypes", values, np.array(features), np.array(sample_ids), notes={"messages": messages}
    )
    for alleles in settings.haplotypes.values():
        carries(data, alleles, settings)  # so that a mistake in them stops the run now
    return data


def add_calls(
    path: Path,
    table: tuple[list[str], list[str], np.ndarray, np.ndarray],
    settings: GenotypeSettings,
    typed: dict[str, dict[str, Calls]],
    messages: list[str],
) -> None:
    samples = table[0]
    headers, cells, lines = name_loci(path, *table[1:])
    wanted, unused = set(map(gene_name, settings.loci)), []
    for name, columns in group_columns(headers).items():
        own, texts = [str(headers[column]) for column in columns], cells[:, columns]
        known = is_kir(name) or HLA_LOCUS.fullmatch(name) or len(columns) > 1
        starred = any(re.search(r"\*\d", text) for text in set(texts.ravel().tolist()))
        if not (name in wanted if wanted else known or starred):
            unused += own
            continue
        check_count(path, name, own)
        read = cache(cell_reader(name, texts, starred, settings))
        people = typed.setdefault(name, {})
        for sample, places, row in zip(samples, lines[:, columns].tolist(), texts.tolist(), strict=True):
            calls: Calls = ()
            for header, line, text in zip(own, places, row, strict=True):
                try:
                    calls += read(text)
                except ValueError as error:
                    raise InputError(
                        f"{path}, row {line}, column {header!r} (sample {sample!r}): {text!r} {error}"
                    ) from None
            calls = arrange(calls, settings)
            if any(earlier := people.get(sample, ())) and any(calls) and earlier != calls:
                raise InputError(f"{path}: an earlier table types sample {sample!r} differently at {name}.")
            people[sample] = earlier if any(earlier) else calls
        if name not in map(gene_name, settings.codes):
            messages += dropped_zero_messages(name, texts)
    if unused and not wanted:
        messages.append(f"Not used, as they hold neither a pair of alleles nor a KIR gene: {listed(unused)}.")


def cell_reader(
    name: str, texts: np.ndarray, starred: bool, settings: GenotypeSettings
) -> Callable[[str], Calls]:
    if texts.shape[1] == 1 and (is_kir(name) or not (starred or HLA_LOCUS.fullmatch(name))):
        return read_presence
    if name in map(gene_name, settings.codes):
        read = partial(parse_code, locus=name)
    else:
        distinct = texts.ravel().tolist()
        lettered = 2 * sum(text.isalpha() or is_untyped(text) or text == "0" for text in distinct) > len(
            distinct
        )
        read = partial(
            read_allele, locus=name, resolution=settings.resolution, lettered=lettered and not starred
        )
    return (lambda text: (read(text),)) if texts.shape[1] == 2 else partial(read_both, read=read)


def read_presence(text: str) -> Calls:
    """A copy number counts as present."""
    for pattern, call in ((PRESENT, "1"), (ABSENT, "0")):
        if pattern.fullmatch(text.upper()):
            return (call,)
    if is_untyped(text):
        return ("",)
    raise ValueError("does not say whether the gene is present. Write 1 or 0, or leave the cell empty.")


def read_allele(text: str, locus: str, resolution: int, lettered: bool) -> str:
    try:
        allele = parse_allele(text, locus)
        if allele and not lettered and LETTER_CODE.fullmatch(text.upper()):
            raise ValueError("is not an allele")
    except ValueError as error:
        raise ValueError(
            f"{error}. Write it like {locus}*02:01, or leave the cell empty if untyped. A locus with codes of "
            "its own goes in `genotypes.codes`; `genotypes.loci` leaves other columns out."
        ) from None
    return cut(allele, resolution)


def read_both(text: str, read: Callable[[str], str]) -> Calls:
    """A locus in one column."""
    parts = BETWEEN.split(text) if BETWEEN.search(text) else text.split("/")
    if is_untyped(text) or not text.strip("0"):
        return "", ""
    if len(parts) != 2:
        raise ValueError(
            "is not two alleles. Give the locus two columns, or write both in the cell, like A*01:01+A*02:01."
        )
    return read(parts[0]), read(parts[1])


def arrange(calls: Calls, settings: GenotypeSettings) -> Calls:
    calls = tuple(sorted(calls, key=ascending))
    return (calls[0],) * len(calls) if settings.single_allele == "homozygous" and not calls[-1] else calls


def resolution_messages(locus: str, alleles: np.ndarray) -> list[str]:
    depths = np.array([depth(allele) for allele in alleles.ravel().tolist() if allele])
    if len(set(depths)) < 2:
        return []
    used = common_depth(alleles)
    return [
        f"Locus {locus} is typed at several resolutions, which a model could mistake for biology. It is used "
        f"at {used} field{'s' * (used > 1)}: {(depths > used).sum()} finer alleles are cut to that, "
        f"and {(depths < used).sum()} coarser ones count as untyped."
    ]


def dropped_zero_messages(locus: str, texts: np.ndarray) -> list[str]:
    lengths = {len(text) for text in texts.ravel().tolist() if text.isdigit()}
    if not {3, 4, 5} <= lengths:
        return []
    return [
        f"Locus {locus} mixes numbers of three, four and five digits. Those of four were read as two fields "
        "(2012 as 20:12), but may be older names that lost a zero (02012). "
        "List the locus in `genotypes.codes` to keep its numbers as written."
    ]
