# From the matrix to splits, each fold's predictions, the final models and their scores.

from bloodmark.models.registry import MODELS

# What decides an analysis's rows and splits, so that adding a model refits no other.
DESIGN_KEYS = {
    *("name", "label", "threshold", "classes", "positive", "subset"),
    *("merge_by", "merge_width", "subgroups", "validation"),
}


def recipe_of(wildcards):
    return study.recipe(analysis_of(wildcards), model_of(wildcards))


def model_environment(wildcards):
    return environment(MODELS[model_of(wildcards).model].extra or "bloodmark")


def chunks_of(wildcards):
    return study.chunks(analysis_of(wildcards), model_of(wildcards))


def for_each_model(pattern):
    """An input function: the pattern's file for each of the analysis's models."""
    return lambda wildcards: [
        pattern.format(analysis=wildcards.analysis, model=file_name(model.name))
        for model in analysis_of(wildcards).models
    ]


rule design:
    input:
        matrix=matrix_of,
        whole=MATRIX,
        sheet=user_file(study.sheet_path),
    output:
        design=directory("work/design/{analysis}"),
    log:
        "logs/design/{analysis}.log",
    conda:
        environment()
    resources:
        mem_mb=memory(1500, per_input_mb=4),
        runtime=minutes(15),
    params:
        files=files,
        settings=settings(
            analysis=lambda wildcards: analysis_of(wildcards).model_dump(include=DESIGN_KEYS),
            columns=study.config.columns,
            seed=study.config.seed,
            inputs=fingerprint([study.config.samples]),
        ),
    shell:
        job("design:write_design")


rule folds:
    input:
        matrix=matrix_of,
        design=rules.design.output.design,
    output:
        folder=directory("work/folds/{analysis}/{model}/{chunk}"),
    log:
        "logs/folds/{analysis}/{model}/{chunk}.log",
    benchmark:
        "benchmarks/folds/{analysis}/{model}/{chunk}.tsv"
    wildcard_constraints:
        chunk=r"\d+",
    conda:
        model_environment
    resources:
        mem_mb=memory(2000, per_input_mb=4),
        runtime=minutes(60, per_input_mb=0.2),
    params:
        files=files,
        settings=settings(recipe=recipe_of, chunk=lambda wildcards: int(wildcards.chunk), chunks=chunks_of),
    shell:
        job("evaluate:run_chunk")


rule final_model:
    input:
        matrix=matrix_of,
        design=rules.design.output.design,
        chunks=lambda wildcards: [
            f"work/folds/{wildcards.analysis}/{wildcards.model}/{chunk}"
            for chunk in range(chunks_of(wildcards))
        ],
    output:
        folds=directory("folds/{analysis}/{model}"),
        model=directory("models/{analysis}/{model}"),
        tested="work/tested/{analysis}/{model}.parquet",
    log:
        "logs/final_model/{analysis}/{model}.log",
    conda:
        model_environment
    resources:
        mem_mb=memory(2000, per_input_mb=4),
        runtime=minutes(30, per_input_mb=0.05),
    params:
        files=files,
        settings=settings(
            recipe=recipe_of,
            reading=study.config.model_dump(mode="json", include={"reads", "tables", "genotypes"}),
            labelling=lambda wildcards: analysis_of(wildcards).model_dump(
                include={"label", "threshold", "classes"}
            ),
            simulated=study.simulated,
        ),
    shell:
        job("evaluate:fit_final")


rule score:
    input:
        matrix=matrix_of,
        design=rules.design.output.design,
        folds=for_each_model("folds/{analysis}/{model}"),
        tested=for_each_model("work/tested/{analysis}/{model}.parquet"),
    output:
        predictions="work/predictions/{analysis}.parquet",
        results=directory("work/results/{analysis}"),
        section=directory("work/sections/{analysis}/performance"),
    log:
        "logs/score/{analysis}.log",
    conda:
        environment()
    resources:
        mem_mb=memory(1500, per_input_mb=2),
        runtime=minutes(20),
    params:
        files=files,
        settings=settings(
            analysis=analysis_of,
            seed=study.config.seed,
            simulated=study.simulated,
        ),
    shell:
        job("score:score_analysis")


SECTIONS += [(40, f"work/sections/{name}/performance") for name in study.analyses]
