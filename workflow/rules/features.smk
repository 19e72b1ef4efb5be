# From collapsed reads or tables to the one matrix that every analysis reads, and to the counts of small RNAs.

if study.has_reads:
    BY_NAME = READS.features == "molecules"

    rule count_small_rnas:
        input:
            sequences=expand(SEQUENCES, sample=study.samples),
            measured=expand(SAMPLE_QC, sample=study.samples),
            fasta=FASTA_FILES,
        output:
            tables=directory("counts"),
            counted=directory(SMALL_RNAS),
        log:
            "logs/count_small_rnas.log",
        conda:
            environment()
        threads: 2
        resources:
            mem_mb=scaled(1500 + 2 * len(study.samples), per_input_mb=0.2),
            runtime=scaled(10, per_input_mb=0.005),
        params:
            **arguments(samples=study.sheet.ids.tolist(), count=READS.count, annotation=NAMING),
            replaced=fingerprint(study.config.annotation.fasta or []),
        shell:
            job("small_rnas:count_small_rnas")

    rule counts:
        input:
            "counts",
            "qc.tsv",
        localrule: True

    rule count_kmers:
        input:
            sequences=expand(SEQUENCES, sample=study.samples),
            measured=expand(SAMPLE_QC, sample=study.samples),
            fasta=FASTA_FILES if BY_NAME else [],
        output:
            matrix=directory(MATRIX),
            table="qc.tsv",
            qc=QC,
        log:
            "logs/count_kmers.log",
        conda:
            environment()
        threads: 2
        resources:
            mem_mb=scaled(1500 + 2 * len(study.samples), per_input_mb=0.5),
            runtime=scaled(10, per_input_mb=0.005),
        params:
            **arguments(
                samples=study.sheet.ids.tolist(),
                counting=READS.model_dump(include={"features", "k", "max_features"}),
                count=READS.count,
                annotation=NAMING if BY_NAME else None,
            ),
            replaced=fingerprint(BY_NAME and study.config.annotation.fasta or []),
        shell:
            job("count:count_kmers")

else:

    rule read_table:
        input:
            tables=list(map(user_file, study.tables)),
        output:
            matrix=directory(MATRIX),
            table="qc.tsv",
            qc=QC,
        log:
            "logs/read_table.log",
        conda:
            environment()
        resources:
            mem_mb=scaled(1000, per_input_mb=8),
            runtime=scaled(10, per_input_mb=0.01),
        params:
            **arguments(
                kind=study.kind.name,
                samples=study.sheet.ids.tolist(),
                reading=study.table_settings,
                genotypes=study.config.genotypes,
            ),
            replaced=fingerprint(study.config.table),
        shell:
            job("table:read_table_files")


rule features:
    input:
        MATRIX,
        "qc.tsv",
    localrule: True


rule cut_fragments:
    input:
        unpack(sources_of_blocks),
        whole=MATRIX,
    output:
        matrix=directory("work/fragments/{blocks}/{use}"),
    log:
        "logs/cut_fragments/{blocks}/{use}.log",
    wildcard_constraints:
        use=r"\d+|all",
    conda:
        environment()
    resources:
        mem_mb=memory_to_cut,
        runtime=scaled(10, per_input_mb=0.005),
    params:
        **arguments(
            samples=samples_to_cut,
            blocks=lambda wildcards: wildcards.blocks,
            wanted=blocks_to_cut,
            keep_reads=keeps_reads,
            seed=study.config.seed,
        ),
    shell:
        job("count:cut_fragments")


use rule cut_fragments as cut_sweep with:
    output:
        # Each is several times the size of the study's matrix, and quick to make again.
        matrix=temp(directory("work/sweep/{analysis}/{blocks}/matrix")),
    log:
        "logs/cut_sweep/{analysis}/{blocks}.log",
