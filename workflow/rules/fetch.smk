# Getting the data: verified FASTQ from accessions and .sra files, or a simulated cohort.


include: "sra_tools.smk"


this_run.limit("downloads", ARCHIVE.parallel_downloads)

if runs_lacking(LOCATION):

    rule locate_runs:
        input:
            # A flawed design should be heard of before anything is downloaded.
            ["work/design_audit.tsv"] if study.analyses else [],
        output:
            locations=expand(LOCATION, run=runs_lacking(LOCATION)),
        log:
            "logs/locate_runs.log",
        localrule: True
        conda:
            environment()
        resources:
            mem_mb=scaled(500),
            runtime=scaled(60),
        params:
            **arguments(tracked=False, archive=ARCHIVE, has_sra_tools=this_run.uses_conda or has_sra_tools()),
        shell:
            job("fetch:locate_runs")


rule download_run:
    input:
        location=ancient(LOCATION),
    output:
        fastq=DOWNLOAD if ARCHIVE.keep_downloads else temp(DOWNLOAD),
    log:
        "logs/download_run/{run}.log",
    wildcard_constraints:
        run="|".join(runs_lacking(DOWNLOAD) if ARCHIVE.keep_downloads else RUN_ORDER) or "none",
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
        mem_mb=scaled(1000),
        runtime=scaled(180),
    params:
        **arguments(tracked=False, archive=ARCHIVE, first=READS.first, commands=SRA_TOOLS),
    shell:
        job("fetch:download_run")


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
        mem_mb=scaled(1500),
        runtime=scaled(10, per_input_mb=0.02),
    params:
        **arguments(commands=SRA_TOOLS),
        replaced=lambda wildcards: fingerprint([SRA_FILES[wildcards.key]]),
    shell:
        job("fetch:convert_sra")


if study.simulated:

    rule simulate:
        output:
            *study.tables,
            *(file for sample in SEQUENCED for file in sample.reads),
            *study.simulated_references.values(),
            sheet=study.sheet.path,
        log:
            "logs/simulate.log",
        conda:
            environment()
        resources:
            mem_mb=scaled(2000),
            runtime=scaled(20),
        params:
            **arguments(cohort=study.config.simulate, seed=study.config.seed),
        shell:
            job("simulate:write_cohort")
