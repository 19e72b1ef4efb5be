# From run accessions and .sra files to verified FASTQ.

from hashlib import sha256
from pathlib import Path

from bloodmark import lifecycle
from bloodmark.archive.assays import check_assays
from bloodmark.errors import InputError

ARCHIVE = study.config.archive
FIRST = study.config.reads.first
LOCATION = "downloads/locations/{run}.json"
# A prefix has no checksum to prove it, so it never takes the place of a whole run.
DOWNLOAD = f"downloads/first_{FIRST:.12g}/{{run}}.prefix.fastq.gz" if FIRST else "downloads/{run}.fastq.gz"
CONVERTED = "work/converted/{key}.fastq.gz"


def is_sra(path):
    return path.suffix.lower() in (".sra", ".sralite")


def sra_key(path):
    """Files of one name in different folders are different runs."""
    return f"{file_name(path.stem)[:100]}-{sha256(bytes(path)).hexdigest()[:8]}"


def read_files(wildcards):
    """A sample's files in order: its own, .sra files as FASTQ, then its runs. Of a paired run, mate 1."""
    sample = sample_of(wildcards)
    own = [CONVERTED.format(key=sra_key(path)) if is_sra(path) else user_file(path) for path in sample.reads]
    return own + [DOWNLOAD.format(run=run) for run in sample.runs]


def untracked(**values):
    """Arguments that cannot change a verified file. Snakemake does not track params that take `input`."""
    return lambda wildcards, input: json.dumps(values, default=plain)


SEQUENCED = study.samples.values() if study.kind == "reads" else []
SRA_FILES = {sra_key(path): path for sample in SEQUENCED for path in sample.reads if is_sra(path)}
RUN_ORDER = {run: place for place, run in enumerate(run for sample in SEQUENCED for run in sample.runs)}
# Kept locations are no rule's output. Even through ancient(), a rerun of the audit above the downloads
# would hide from Snakemake that the settings of a job below them had changed.
UNLOCATED = [run for run in RUN_ORDER if not Path(LOCATION.format(run=run)).exists()]
HAS_SRA_TOOLS = not missing_programs("prefetch", "fasterq-dump")

with lifecycle.plain_errors():
    if RUN_ORDER:
        check_assays(study.sheet)
    # A cluster's other jobs read this file too, on nodes that need no sra-tools.
    if (
        workflow.is_main_process
        and not HAS_SRA_TOOLS
        and (SRA_FILES or (RUN_ORDER and ARCHIVE.source == "ncbi"))
    ):
        from bloodmark.archive.sra_tools import INSTALL

        raise InputError(f"Reading .sra files, or runs from NCBI, needs sra-tools. {INSTALL}")

if "downloads" not in workflow.global_resources:
    workflow.register_resource("downloads", ARCHIVE.parallel_downloads)

if UNLOCATED:

    rule locate_runs:
        input:
            # A flawed design should be heard of before anything is downloaded.
            audit=["work/design_audit.tsv"] if study.analyses else [],
        output:
            locations=expand(LOCATION, run=UNLOCATED),
        log:
            "logs/locate_runs.log",
        localrule: True
        conda:
            environment()
        resources:
            mem_mb=memory(500),
            runtime=minutes(60),
        params:
            files=files,
            settings=untracked(archive=ARCHIVE, has_sra_tools=HAS_SRA_TOOLS),
        shell:
            job("fetch:locate_runs", rerun_on_upgrade=False)


rule download_run:
    input:
        location=ancient(LOCATION),
    output:
        fastq=DOWNLOAD if ARCHIVE.keep_downloads else temp(DOWNLOAD),
    log:
        "logs/download_run/{run}.log",
    wildcard_constraints:
        run=r"[SED]RR\d+",
    # Files to be deleted come in the sheet's order, and only when no job could be using up earlier ones.
    priority: lambda wildcards: 0 if ARCHIVE.keep_downloads else -1 - RUN_ORDER[wildcards.run]
    # In a submission with its trimming, a file to be deleted never waits on the disk for the queue.
    group:
        None if ARCHIVE.on_login_node or ARCHIVE.keep_downloads else "samples"
    localrule: ARCHIVE.on_login_node
    conda:
        environment("sra")
    resources:
        downloads=1,
        mem_mb=memory(1000),
        runtime=minutes(180),
    params:
        files=files,
        settings=untracked(archive=ARCHIVE, first=FIRST),
    shell:
        job("fetch:download_run", rerun_on_upgrade=False)


rule convert_sra:
    input:
        sra=lambda wildcards: user_file(SRA_FILES[wildcards.key]),
    output:
        fastq=temp(CONVERTED),
    log:
        "logs/convert_sra/{key}.log",
    conda:
        environment("sra")
    threads: 2
    resources:
        mem_mb=memory(1500),
        runtime=minutes(10, per_input_mb=0.02),
    params:
        files=files,
        settings=settings(inputs=lambda wildcards: fingerprint([SRA_FILES[wildcards.key]])),
    shell:
        job("fetch:convert_sra", rerun_on_upgrade=False)
