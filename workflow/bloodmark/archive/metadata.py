"""From accessions of any kind to the runs that they name, with what the submitter said of each."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from xml.etree.ElementTree import Element

from bloodmark.archive.ncbi import Ncbi
from bloodmark.errors import InputError, listed
from bloodmark.settings.archive import ArchiveSettings

SRA_ACCESSION = re.compile(r"PRJ[A-Z]{2}\d+|[SED]R[PSXR]\d+|SAM[A-Z]{1,2}\d+")
GEO_ACCESSION = re.compile(r"GS[EM]\d+")
ACCESSIONS_PER_SEARCH = 200
# pysradb's columns that say how a run was made, and those that a search may have matched.
TECHNICAL = ("library_strategy", "library_layout", "instrument_model", "organism_name")
IDENTIFIERS = ("biosample", "sample_accession", "experiment_accession", "study_accession", "bioproject")


@dataclass(frozen=True)
class Run:
    accession: str
    sample: str
    sra_bytes: int
    attributes: dict[str, str]
    archive_fields: dict[str, str]


def find_runs(accessions: list[str], settings: ArchiveSettings) -> list[Run]:
    """Exactly the runs asked for. An accession with none is an error, lest it vanish from a batch."""
    asked = list(dict.fromkeys(word.upper() for text in accessions for word in re.findall(r"[^\s,;]+", text)))
    odd = [word for word in asked if not (SRA_ACCESSION.fullmatch(word) or GEO_ACCESSION.fullmatch(word))]
    if odd or not asked:
        raise InputError(
            f"{listed(odd or [''])} is not an accession. Give a project (PRJNA...), a study (SRP..., "
            "GSE...), or samples, experiments or runs (SAMN..., GSM..., SRX..., SRR...)."
        )
    ncbi = Ncbi(settings)
    meanings = {word: in_sra(ncbi, word) if GEO_ACCESSION.fullmatch(word) else {word} for word in asked}
    wanted = set().union(*meanings.values())
    terms = sorted(wanted)
    runs, matched = {}, set()
    for start in range(0, len(terms), ACCESSIONS_PER_SEARCH):
        for run in search(ncbi, terms[start : start + ACCESSIONS_PER_SEARCH]):
            # A search also returns a run's siblings, and records that merely mention the accession.
            if hits := wanted & {run.accession, *(run.archive_fields[name] for name in IDENTIFIERS)}:
                runs[run.accession] = run
                matched |= hits
    if empty := [word for word in asked if not meanings[word] & matched]:
        raise InputError(
            f"NCBI lists no public runs for {listed(empty)}. Check the spelling. For an umbrella project, "
            "name its member projects; for a GEO series of arrays or tables, use `bloodmark run --table`."
        )
    return sorted(runs.values(), key=lambda run: (run.sample, len(run.accession), run.accession))


def in_sra(ncbi: Ncbi, accession: str) -> set[str]:
    """What a GEO series or sample stands for in SRA.

    A series' own experiments come first: a SuperSeries has no study, and a SubSeries may share one.
    """
    summaries = ncbi.get_esummary_response("geo", [accession])
    records = {summaries[uid]["accession"]: summaries[uid] for uid in summaries.get("uids", ())}
    if accession not in records:
        return set()
    record = records[accession]
    members = [records[one["accession"]] for one in record.get("samples", ()) if one["accession"] in records]
    experiments = {link for member in members for link in sra_links(member)}
    return experiments or sra_links(record) or {record.get("bioproject", "")} - {""}


def sra_links(record: dict[str, Any]) -> set[str]:
    return {link["targetobject"] for link in record.get("extrelations", ()) if link["relationtype"] == "SRA"}


def search(ncbi: Ncbi, accessions: list[str]) -> Iterator[Run]:
    """pysradb describes the experiments. Runs and attributes come from the full records, as it drops some."""
    try:
        table = ncbi.sra_metadata(accessions)
    except (KeyError, TypeError, AttributeError, RuntimeError) as error:
        raise InputError(
            f"pysradb could not read NCBI's record of {listed(accessions, 3)} ({error!r:.200}). "
            "Export the runs from NCBI's Run Selector, and use that table as the sheet."
        ) from error
    if table is None:
        return
    described = table[[*TECHNICAL, *IDENTIFIERS]].astype(object).fillna("").to_dict("records")
    experiments = {row["experiment_accession"]: row for row in described}
    for package in ncbi.packages(accessions):
        experiment = package.find("EXPERIMENT")
        if experiment is None or (fields := experiments.get(experiment.get("accession"))) is None:
            continue
        # Older summaries leave out these two.
        fields = fields | {
            "biosample": fields["biosample"] or external_id(package, "SAMPLE", "BioSample"),
            "bioproject": fields["bioproject"] or external_id(package, "STUDY", "BioProject"),
        }
        names = {
            "sample_title": package.findtext("SAMPLE/TITLE", ""),
            "experiment_title": experiment.findtext("TITLE", ""),
            "library_name": experiment.findtext("DESIGN/LIBRARY_DESCRIPTOR/LIBRARY_NAME", ""),
        }
        shared = [
            *package.iterfind("SAMPLE/*/SAMPLE_ATTRIBUTE"),
            *experiment.iterfind("*/EXPERIMENT_ATTRIBUTE"),
        ]
        for run in package.iterfind("RUN_SET/RUN"):
            yield Run(
                accession=run.attrib["accession"],
                sample=fields["biosample"] or fields["sample_accession"] or fields["experiment_accession"],
                sra_bytes=int(run.get("size") or 0),
                attributes=attributes(shared),
                archive_fields={name: " ".join(text.split()) for name, text in (names | fields).items()},
            )


def external_id(package: Element, record: str, namespace: str) -> str:
    return package.findtext(f"{record}/IDENTIFIERS/EXTERNAL_ID[@namespace='{namespace}']", "")


def attributes(elements: list[Element]) -> dict[str, str]:
    """Values by column. Tags that differ only in case or spacing are one column, and keep every value."""
    values: dict[str, dict[str, None]] = {}
    for element in elements:
        name = re.sub(r"\W+", "_", element.findtext("TAG", "").casefold()).strip("_")
        value = " ".join(element.findtext("VALUE", "").split())
        # ENA adds its own bookkeeping, such as ENA-LAST-UPDATE.
        if name and value and not name.startswith(("ena_", "insdc_")):
            values.setdefault(name, {})[value] = None
    return {name: "; ".join(found) for name, found in values.items()}
