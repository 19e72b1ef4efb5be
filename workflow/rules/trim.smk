# From each sample's reads to its collapsed table: in one pass, or by FastQC, Trimmomatic, Biopython and seqkit.

from bloodmark.reads.tools.programs import blame
from bloodmark.runtime.runner import ERRORS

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
        conda:
            environment()
        # A second thread decompresses. Where samples can fill the cores, one each is the quicker.
        threads: 2 if 2 * len(study.samples) <= this_run.cores else 1
        resources:
            mem_mb=scaled(700, per_input_mb=0.8),
            runtime=scaled(10, per_input_mb=0.005),
        params:
            **arguments(trimming=trimming_of, hints={"cohort": LENDERS}),
            replaced=reads_fingerprint,
        shell:
            job("trim:collapse_reads")

else:

    rule stage_reads:
        input:
            reads=read_files,
        output:
            staged=temp(directory("work/staged/{sample}")),
        log:
            "logs/stage_reads/{sample}.log",
        conda:
            environment()
        resources:
            mem_mb=scaled(700),
            runtime=scaled(10, per_input_mb=0.01),
        params:
            **arguments(trimming=trimming_of, hints={"cohort": LENDERS}),
            replaced=reads_fingerprint,
        shell:
            job("tools:stage_reads")

    # The later steps come first, so that a cohort's temporary reads are never all on the disk.
    rule fastqc_before:
        input:
            staged=rules.stage_reads.output.staged,
            reads=rules.stage_reads.output.staged,
        output:
            pages=directory("tool_reports/{sample}/before"),
        log:
            "logs/fastqc_before/{sample}.log",
        benchmark:
            "benchmarks/fastqc_before/{sample}.tsv"
        priority: 1
        conda:
            environment("tools")
        resources:
            mem_mb=scaled(1200),
            runtime=scaled(10, per_input_mb=0.01),
        params:
            stem="",
            ending=".fastq.gz",
            blame=blame("fastqc", ERRORS),
        # FastQC ends with status 0 whatever became of a file, so its page is looked for.
        shell:
            """
            log={log}
            trap {params.blame:q} ERR
            mkdir -p {output.pages}
            for lane in $(cat {input.staged}/fastqc.txt); do
                fastq={input.reads}/$lane"{params.stem}{params.ending}"
                test -s $fastq || continue
                fastqc --quiet --format fastq --outdir {output.pages} --dir {output.pages} $fastq 2>&1 | tee -a {log} >&2
                test -s {output.pages}/$lane"{params.stem}_fastqc.html"
            done
            """

    rule trimmomatic:
        input:
            staged=rules.stage_reads.output.staged,
        output:
            trimmed=temp(directory("work/trimmed/{sample}")),
            logs=directory("tool_reports/{sample}/trimmomatic"),
        log:
            "logs/trimmomatic/{sample}.log",
        benchmark:
            "benchmarks/trimmomatic/{sample}.tsv"
        priority: 1
        conda:
            environment("tools")
        resources:
            mem_mb=scaled(2000),
            runtime=scaled(10, per_input_mb=0.01),
        params:
            trimmomatic=lambda wildcards, input: command("trimmomatic", under_conda=this_run.uses_conda),
            blame=blame("trimmomatic", ERRORS),
        # Each lane has its own steps, such as TRAILING:20 ILLUMINACLIP:adapter.fasta:1:30:2 HEADCROP:4 MINLEN:1.
        shell:
            """
            log={log}
            trap {params.blame:q} ERR
            mkdir -p {output.trimmed} {output.logs}
            while read -r lane phred steps; do
                {params.trimmomatic} -threads {threads} -phred$phred {input.staged}/$lane.fastq.gz \\
                {output.trimmed}/$lane"_after.fastq" $steps </dev/null 2>&1 | tee {output.logs}/$lane.log >>{log}
            done <{input.staged}/trimmomatic.txt
            """

    use rule fastqc_before as fastqc_after with:
        input:
            staged=rules.stage_reads.output.staged,
            reads=rules.trimmomatic.output.trimmed,
        output:
            pages=directory("tool_reports/{sample}/after"),
        log:
            "logs/fastqc_after/{sample}.log",
        benchmark:
            "benchmarks/fastqc_after/{sample}.tsv"
        params:
            stem="_after",
            ending=".fastq",
            blame=blame("fastqc", ERRORS),

    rule convert_reads:
        input:
            # A run that stopped at the features would otherwise have to trim again for the report.
            rules.fastqc_before.output.pages,
            rules.fastqc_after.output.pages,
            staged=rules.stage_reads.output.staged,
            trimmed=rules.trimmomatic.output.trimmed,
            logs=rules.trimmomatic.output.logs,
        output:
            fasta="work/inserts/{sample}.fasta.gz",
            kept="work/inserts/{sample}.count",
            sequences=SEQUENCES,
            qc=SAMPLE_QC,
        log:
            "logs/convert_reads/{sample}.log",
        priority: 1
        conda:
            environment()
        resources:
            mem_mb=scaled(700, per_input_mb=0.25),
            runtime=scaled(10, per_input_mb=0.005),
        params:
            **arguments(trimming=trimming_of),
        shell:
            job("tools:convert_reads")

    rule seqkit:
        input:
            fasta=rules.convert_reads.output.fasta,
            kept=rules.convert_reads.output.kept,
            sequences=SEQUENCES,
        output:
            folder=directory("work/blocks/{sample}/{blocks}"),
        log:
            "logs/seqkit/{sample}/{blocks}.log",
        benchmark:
            "benchmarks/seqkit/{sample}/{blocks}.tsv"
        conda:
            environment("tools")
        resources:
            mem_mb=scaled(1000, per_input_mb=2),
            runtime=scaled(10, per_input_mb=0.02),
        params:
            **arguments(
                blocks=lambda wildcards: wildcards.blocks,
                sample=lambda wildcards: sample_of(wildcards).id,
                seed=study.config.seed,
            ),
            blame=blame("seqkit", ERRORS),
        # The blocks of `split -p`, which would hold the file in memory. `split2 -p` deals reads in rotation.
        shell:
            job(
                "tools:collapse_blocks",
                after="log={log}; trap {params.blame:q} ERR; "
                "size=$(( ($(cat {input.kept}) + {wildcards.blocks} - 1) / {wildcards.blocks} )); test $size = 0 || "
                "seqkit split2 --by-size $size --threads 1 --out-dir {output.folder} {input.fasta} 2>{log}; trap - ERR; ",
            )
