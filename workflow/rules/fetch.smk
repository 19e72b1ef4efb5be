"""From run accessions and .sra files to verified FASTQ."""

from hashlib import sha256

# A prefix has no checksum to prove it, so it never takes the place of a whole run.
DOWNLOAD = (
    f"downloads/first_{study.config.reads.first:.12g}/{{run}}.prefix.fastq.gz"
    if study.config.reads.first
    else "downloads/{run}.fastq.gz"
)
CONVERTED = "work/converted/{key}.fastq.gz"


def sra_key(path):
    """Files of one name in different folders are different runs."""
    return f"{file_name(path.stem)}-{sha256(bytes(path)).hexdigest()[:8]}"


def read_files(wildcards):
    """A sample's files in order: its own, .sra files as FASTQ, then its runs. Of a paired run, mate 1."""
    sample = sample_of(wildcards)
    own = [CONVERTED.format(key=sra_key(p)) if p.suffix == ".sra" else str(p) for p in sample.reads]
    return own + [DOWNLOAD.format(run=run) for run in sample.runs]
