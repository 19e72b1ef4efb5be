# From each sample's reads to its collapsed table, and from those to the cohort's matrix.

from bloodmark.errors import InputError

READS = study.config.reads
SEQUENCES = "sequences/{sample}.parquet"
SAMPLE_QC = "work/qc/{sample}.json"
READ_ORDER = "work/order/{sample}.u32"


def trimming_of(wildcards):
    return READS.trimming(sample_of(wildcards))


def check_kits():
    for sample in study.samples.values():
        try:
            READS.trimming(sample)
        except InputError as error:
            raise InputError(f"{study.sheet_path}, sample {sample.id!r}: {error}") from None


if study.kind == "reads":
    with lifecycle.plain_errors():
        check_kits()

    if READS.engine == "builtin":

        rule collapse_reads:
            input:
                reads=read_files,
            output:
                **({"order": READ_ORDER} if study.needs_read_order else {}),
                sequences=SEQUENCES,
                qc=SAMPLE_QC,
            log:
                "logs/collapse_reads/{sample}.log",
            benchmark:
                "benchmarks/collapse/{sample}.tsv"
            conda:
                environment()
            # A second thread decompresses. Where samples can fill the cores, one each is the quicker.
            threads: 2 if 2 * len(study.samples) <= (workflow.resource_settings.cores or 1) else 1
            resources:
                mem_mb=memory(700, per_input_mb=0.8),
                runtime=minutes(10, per_input_mb=0.005),
            params:
                files=files,
                settings=settings(
                    trimming=trimming_of,
                    inputs=lambda wildcards: fingerprint(
                        [] if study.simulated else sample_of(wildcards).reads
                    ),
                ),
            shell:
                job("reads:collapse_sample")

    rule count_features:
        input:
            sequences=expand(SEQUENCES, sample=study.samples),
            measured=expand(SAMPLE_QC, sample=study.samples),
        output:
            matrix=directory(MATRIX),
            qc="qc.tsv",
        log:
            "logs/count_features.log",
        benchmark:
            "benchmarks/count_features.tsv"
        conda:
            environment()
        threads: 2
        resources:
            mem_mb=memory(1500 + 2 * len(study.samples), per_input_mb=0.5),
            runtime=minutes(10, per_input_mb=0.005),
        params:
            files=files,
            settings=settings(
                samples=[sample.id for sample in study.samples.values()],
                counting=READS.model_dump(include={"features", "k", "max_features"}),
                count=READS.count,
            ),
        shell:
            job("matrix:build")

    rule qc_section:
        input:
            matrix=MATRIX,
            measured=rules.count_features.input.measured,
        output:
            section=directory("work/sections/qc"),
        log:
            "logs/qc_section.log",
        conda:
            environment()
        resources:
            mem_mb=memory(1000),
            runtime=minutes(10),
        params:
            files=files,
            settings=settings(simulated=study.simulated),
        shell:
            job("qc:draw")

    SECTIONS += [(25, "work/sections/qc")]
