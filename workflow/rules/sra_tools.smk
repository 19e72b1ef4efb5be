# The command lines of sra-tools. A job fills in the braces, and tries a download again if it fails.

SRA_TOOLS = {
    "download": "prefetch {run} --max-size u --output-directory {folder}",
    # fasterq-dump exits with 0 on a file that is cut short.
    "validate": "vdb-validate {sra}",
    "convert": "fasterq-dump {sra} --split-3 --threads {threads} --outdir {folder} --temp {folder} --outfile reads.fastq",
    # For `reads.first`. Only fastq-dump can stop early, and it reads straight from NCBI.
    "count": "vdb-dump --id_range {run}",
    "download_start": "fastq-dump {run} --maxSpotId {reads} --split-3 --skip-technical -O {folder}",
}
# Its estimate of free space fails on some file systems. A disk that is full still stops it.
SRA_TOOLS["convert_unchecked"] = "{convert} --size-check off".format(**SRA_TOOLS)
