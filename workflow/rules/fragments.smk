# Sub-datasets cut from each sample's reads.

from bloodmark.models.registry import MODELS


wildcard_constraints:
    blocks=r"\d+",
    use=r"\d+|all",


def matrix_of(wildcards):
    """The rows that an analysis works on: whole samples, one block of each, or every block."""
    fragments = analysis_of(wildcards).fragments
    return MATRIX if fragments.blocks == 1 else f"work/fragments/{fragments.blocks}/{fragments.use}"


def samples_in(analysis):
    """By file name, in the sheet's order."""
    return [file_name(row["sample"]) for row in study.cohorts[analysis.name]]


def samples_to_cut(wildcards):
    return samples_in(analysis_of(wildcards)) if wildcards.get("analysis") else list(study.samples)


def blocks_to_cut(wildcards):
    blocks = int(wildcards.blocks)
    if wildcards.get("analysis"):
        return analysis_of(wildcards).fragments.swept_blocks(blocks)
    return list(range(1, blocks + 1)) if wildcards.use == "all" else [int(wildcards.use)]


def sources_of_blocks(wildcards):
    """The built-in engine leaves the order of each sample's reads; seqkit leaves the blocks."""
    samples = samples_to_cut(wildcards)
    if READS.engine == "builtin":
        return {"tables": expand(SEQUENCES, sample=samples), "orders": expand(READ_ORDER, sample=samples)}
    wanted = blocks_to_cut(wildcards)
    return {"tables": [f"work/blocks/{s}/{wildcards.blocks}_{i}.parquet" for s in samples for i in wanted]}


def keeps_reads(wildcards):
    """A sweep names no biomarkers, so it needs each block's sequences only for a model that takes them."""
    return not wildcards.get("analysis") or any(
        "reads" in MODELS[model.model].takes for model in analysis_of(wildcards).models
    )


def memory_to_cut(wildcards, input, attempt):
    rows = len(samples_to_cut(wildcards)) * len(blocks_to_cut(wildcards))
    return memory(1500 + 2 * rows)(wildcards, input, attempt)


if study.needs_read_order:

    rule cut_fragments:
        input:
            unpack(sources_of_blocks),
            whole=MATRIX,
        output:
            matrix=directory("work/fragments/{blocks}/{use}"),
        log:
            "logs/cut_fragments/{blocks}/{use}.log",
        benchmark:
            "benchmarks/cut_fragments/{blocks}/{use}.tsv"
        conda:
            environment()
        resources:
            mem_mb=memory_to_cut,
            runtime=minutes(10, per_input_mb=0.005),
        params:
            files=files,
            settings=settings(
                samples=lambda wildcards: [study.samples[name].id for name in samples_to_cut(wildcards)],
                blocks=lambda wildcards: int(wildcards.blocks),
                wanted=blocks_to_cut,
                keep_reads=keeps_reads,
                seed=study.config.seed,
            ),
        shell:
            job("fragments:build")

    use rule cut_fragments as cut_sweep with:
        output:
            # Each is several times the size of the study's matrix, and quick to make again.
            matrix=temp(directory("work/sweep/{analysis}/{blocks}/matrix")),
        log:
            "logs/cut_sweep/{analysis}/{blocks}.log",
        benchmark:
            "benchmarks/cut_sweep/{analysis}/{blocks}.tsv"

    rule cutting_note:
        input:
            qc="qc.tsv",
        output:
            section=directory("work/sections/fragments"),
        log:
            "logs/cutting_note.log",
        localrule: True
        conda:
            environment()
        resources:
            mem_mb=memory(300),
            runtime=minutes(5),
        params:
            files=files,
            settings=settings(),
        shell:
            job("cutting_note:describe")

    SECTIONS += [(27, "work/sections/fragments")]
