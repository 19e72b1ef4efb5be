# Scores of the sub-datasets of each fragment size.

SWEEP_SCORES = "work/sweep/{analysis}/scores.parquet"


def swept_matrix(wildcards):
    return MATRIX if wildcards.blocks == "1" else f"work/sweep/{wildcards.analysis}/{wildcards.blocks}/matrix"


def for_each_size(pattern):
    return lambda wildcards: expand(
        pattern, analysis=wildcards.analysis, blocks=analysis_of(wildcards).fragments.swept
    )


rule sweep_size:
    input:
        matrix=matrix_of,
        design=rules.design.output.design,
        cut=swept_matrix,
        measured=lambda wildcards: expand(SAMPLE_QC, sample=samples_in(analysis_of(wildcards))),
    output:
        scores="work/sweep/{analysis}/{blocks}/scores.parquet",
        predictions="work/sweep/{analysis}/{blocks}/predictions.parquet",
    log:
        "logs/sweep_size/{analysis}/{blocks}.log",
    # Long, and it frees its matrix's disk.
    priority: 1
    conda:
        lambda wildcards: environment_for(analysis_of(wildcards).models)
    resources:
        mem_mb=memory(2000, per_input_mb=1),
        runtime=minutes(240, per_input_mb=0.2),
    params:
        files=files,
        settings=settings(
            fragments=lambda wildcards: analysis_of(wildcards).fragments,
            blocks=lambda wildcards: int(wildcards.blocks),
            recipes=recipes_of,
            leaky=study.config.leaky,
            seed=study.config.seed,
        ),
    shell:
        job("sweep:score_size")


rule sweep:
    input:
        matrix=matrix_of,
        design=rules.design.output.design,
        scores=for_each_size("work/sweep/{analysis}/{blocks}/scores.parquet"),
        predictions=for_each_size("work/sweep/{analysis}/{blocks}/predictions.parquet"),
    output:
        sweep=SWEEP_SCORES,
        section=directory("work/sections/{analysis}/sweep"),
    log:
        "logs/sweep/{analysis}.log",
    conda:
        environment()
    resources:
        mem_mb=memory(2000),
        runtime=minutes(20),
    params:
        files=files,
        settings=settings(
            analysis=analysis_of,
            seed=study.config.seed,
            simulated=study.simulated,
        ),
    shell:
        job("sweep:sum_up")


SECTIONS += [
    (42, f"work/sections/{name}/sweep")
    for name, analysis in study.analyses.items()
    if analysis.fragments.sweep
]
