# Short lists of features, and tests of each feature alone.

from bloodmark.study.settings.models import ModelSettings


def plain_recipe_of(wildcards):
    """The study's preprocessing, without any one model's panel, covariates or selection."""
    return study.recipe(analysis_of(wildcards), ModelSettings(model="logistic"))


def analysis_name(wildcards):
    return analysis_of(wildcards).name


rule compare_panels:
    input:
        matrix=matrix_of,
        design=rules.design.output.design,
        predictions=rules.score.output.predictions,
    output:
        section=directory("work/sections/{analysis}/panels"),
    log:
        "logs/compare_panels/{analysis}.log",
    conda:
        environment()
    resources:
        mem_mb=memory(2000, per_input_mb=4),
        runtime=minutes(30, per_input_mb=0.05),
    params:
        files=files,
        settings=settings(
            analysis=analysis_of,
            recipe=plain_recipe_of,
            simulated=study.simulated,
        ),
    shell:
        job("panels:compare_panels")


rule elimination_curve:
    input:
        matrix=matrix_of,
        design=rules.design.output.design,
        folds=rules.final_model.output.folds,
        model=rules.final_model.output.model,
    output:
        section=directory("work/sections/{analysis}/elimination/{model}"),
    log:
        "logs/elimination_curve/{analysis}/{model}.log",
    conda:
        environment()
    resources:
        mem_mb=memory(2000, per_input_mb=4),
        runtime=minutes(60, per_input_mb=0.05),
    params:
        files=files,
        settings=settings(analysis=analysis_name, simulated=study.simulated),
    shell:
        job("panels:describe_elimination")


rule univariate:
    input:
        matrix=matrix_of,
        design=rules.design.output.design,
    output:
        section=directory("work/sections/{analysis}/univariate"),
    log:
        "logs/univariate/{analysis}.log",
    conda:
        environment()
    resources:
        mem_mb=memory(1500, per_input_mb=12),
        runtime=minutes(15, per_input_mb=0.02),
    params:
        files=files,
        settings=settings(
            analysis=analysis_name,
            unit=lambda wildcards: analysis_of(wildcards).univariate.unit,
            recipe=plain_recipe_of,
            simulated=study.simulated,
        ),
    shell:
        job("panels:compare_features")


def panel_sections(name, analysis):
    parts = ["panels"] if analysis.panel.expert or analysis.panel.top else []
    if not analysis.brief:
        parts += [f"elimination/{file_name(m.name)}" for m in analysis.models if m.model == "svm_rfe"]
    by_default = study.kind == "analytes" and not analysis.brief
    if by_default if analysis.univariate.test is None else analysis.univariate.test:
        parts.append("univariate")
    return [(60, f"work/sections/{name}/{part}") for part in parts]


SECTIONS += [section for item in study.analyses.items() for section in panel_sections(*item)]
