# What a report adds for genotypes, and for decision trees on any kind of data.


def tree_models(name):
    return [
        f"models/{name}/{file_name(model.name)}"
        for model in study.analyses[name].models
        if model.model in ("tree", "tree_vote") and model.params.get("voter") != "naive_bayes"
    ]


rule genotype_section:
    input:
        matrix=MATRIX,
        design="work/design/{analysis}",
        predictions="work/predictions/{analysis}.parquet",
        models=for_each_model("models/{analysis}/{model}"),
    output:
        section=directory("work/sections/{analysis}/genotypes"),
    log:
        "logs/genotype_section/{analysis}.log",
    conda:
        environment()
    resources:
        mem_mb=memory(1500, per_input_mb=4),
        runtime=minutes(10),
    params:
        files=files,
        settings=settings(
            analysis=analysis_of,
            genotypes=study.config.genotypes,
            seed=study.config.seed,
            simulated=study.simulated,
        ),
    shell:
        job("genotypes:describe_genotypes")


rule tree_section:
    input:
        models=lambda wildcards: tree_models(wildcards.analysis),
    output:
        section=directory("work/sections/{analysis}/trees"),
    log:
        "logs/tree_section/{analysis}.log",
    conda:
        environment()
    resources:
        mem_mb=memory(1500, per_input_mb=4),
        runtime=minutes(10),
    params:
        files=files,
        settings=settings(
            name=lambda wildcards: analysis_of(wildcards).name,
            simulated=study.simulated,
        ),
    shell:
        job("genotypes:show_trees")


SECTIONS += [
    (60, f"work/sections/{name}/{part}")
    for name, analysis in study.analyses.items()
    for part, wanted in (("trees", tree_models(name)), ("genotypes", study.kind == "genotypes"))
    if wanted and not analysis.brief
]
