# `reads.engine: tools`: from reads to the collapsed table by FastQC, Trimmomatic, Biopython and seqkit.

from bloodmark.reads.tools import programs

USES_TOOLS = study.kind == "reads" and study.config.reads.engine == "tools"
TOOL_REPORTS = "tool_reports/{sample}"
TOOL_STEPS = ["stage_reads", "fastqc_before", "trimmomatic", "fastqc_after", "collapse"]
SEQKIT_COUNTS = {
    count for analysis in study.config.analyses.values() for count in analysis.fragments.block_counts
}

with lifecycle.plain_errors():
    if USES_TOOLS and not USES_CONDA:
        programs.require("fastqc", "trimmomatic", *(["seqkit"] if SEQKIT_COUNTS else []))

if USES_TOOLS:
    TOOL_BENCHMARKS = [f"benchmarks/{step}/{{sample}}.tsv" for step in TOOL_STEPS]

    rule stage_reads:
        input:
            reads=read_files,
        output:
            staged=temp(directory("work/staged/{sample}")),
        log:
            "logs/stage_reads/{sample}.log",
        benchmark:
            "benchmarks/stage_reads/{sample}.tsv"
        conda:
            environment()
        resources:
            mem_mb=memory(700),
            runtime=minutes(10, per_input_mb=0.01),
        params:
            files=files,
            settings=settings(
                trimming=trimming_of,
                inputs=lambda wildcards: fingerprint([] if study.simulated else sample_of(wildcards).reads),
            ),
        shell:
            job("tools:stage")

    # The later steps come first, so that a cohort's temporary reads are never all on the disk.
    rule fastqc_before:
        input:
            staged=rules.stage_reads.output.staged,
        output:
            pages=directory(TOOL_REPORTS + "/before"),
        log:
            "logs/fastqc_before/{sample}.log",
        benchmark:
            "benchmarks/fastqc_before/{sample}.tsv"
        priority: 1
        conda:
            environment("tools")
        resources:
            mem_mb=memory(1200),
            runtime=minutes(10, per_input_mb=0.01),
        params:
            files=files,
            settings=settings(),
        shell:
            job("tools:assess")

    rule trimmomatic:
        input:
            staged=rules.stage_reads.output.staged,
        output:
            trimmed=temp(directory("work/trimmed/{sample}")),
            logs=directory(TOOL_REPORTS + "/trimmomatic"),
        log:
            "logs/trimmomatic/{sample}.log",
        benchmark:
            "benchmarks/trimmomatic/{sample}.tsv"
        priority: 1
        conda:
            environment("tools")
        resources:
            mem_mb=memory(2000),
            runtime=minutes(10, per_input_mb=0.01),
        params:
            files=files,
            settings=settings(quality=READS.quality),
        shell:
            job("tools:trim")

    use rule fastqc_before as fastqc_after with:
        input:
            staged=rules.stage_reads.output.staged,
            trimmed=rules.trimmomatic.output.trimmed,
        output:
            pages=directory(TOOL_REPORTS + "/after"),
        log:
            "logs/fastqc_after/{sample}.log",
        benchmark:
            "benchmarks/fastqc_after/{sample}.tsv"

    rule convert_reads:
        input:
            staged=rules.stage_reads.output.staged,
            trimmed=rules.trimmomatic.output.trimmed,
            # Unread. A run that stopped at the features would otherwise have to trim again for the report.
            assessed=[rules.fastqc_before.output.pages, rules.fastqc_after.output.pages],
        output:
            fasta="work/inserts/{sample}.fasta.gz",
            sequences=SEQUENCES,
            qc=SAMPLE_QC,
        log:
            "logs/convert_reads/{sample}.log",
        benchmark:
            "benchmarks/collapse/{sample}.tsv"
        priority: 1
        conda:
            environment()
        resources:
            mem_mb=memory(700, per_input_mb=0.25),
            runtime=minutes(10, per_input_mb=0.005),
        params:
            files=files,
            settings=settings(trimming=trimming_of),
        shell:
            job("tools:collapse")

    for count in sorted(SEQKIT_COUNTS):

        rule:
            name:
                f"seqkit_{count}_blocks"
            input:
                **rules.convert_reads.output,
            output:
                blocks=[f"work/blocks/{{sample}}/{count}_{block}.parquet" for block in range(1, count + 1)],
            log:
                f"logs/seqkit/{{sample}}/{count}.log",
            benchmark:
                f"benchmarks/seqkit/{{sample}}/{count}.tsv"
            group:
                "samples"  # here, since a cluster's profile cannot foresee the rule's name
            conda:
                environment("tools")
            resources:
                mem_mb=memory(1000, per_input_mb=2),
                runtime=minutes(10, per_input_mb=0.02),
            params:
                files=files,
                settings=settings(
                    sample=lambda wildcards: sample_of(wildcards).id,
                    seed=study.config.seed,
                ),
            shell:
                job("seqkit:cut_sample")

    rule fastqc_section:
        input:
            before=expand(rules.fastqc_before.output.pages, sample=study.samples),
            after=expand(rules.fastqc_after.output.pages, sample=study.samples),
        output:
            section=directory("work/sections/fastqc"),
        log:
            "logs/fastqc_section.log",
        conda:
            environment()
        resources:
            mem_mb=memory(500),
            runtime=minutes(5),
        params:
            files=files,
            settings=settings(samples=[sample.id for sample in study.samples.values()]),
        shell:
            job("fastqc:link_pages")

    SECTIONS += [(26, "work/sections/fastqc")]
