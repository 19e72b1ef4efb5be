# What tuning chose, and each final model's signature with its gene sets and its overlap with the others.

from bloodmark import lifecycle
from bloodmark.errors import InputError
from bloodmark.study.study import simulator

# These choose their own features, so their signature is all that they use.
SPARSE_MODELS = ("ft", "adaboost_ft")
GENE_FILES = {name: getattr(study.config.annotation, name) for name in ("probe_map", "gene_sets")}

if study.kind in ("reads", "genotypes") and any(GENE_FILES.values()):
    with lifecycle.plain_errors():
        raise InputError(
            f"annotation.probe_map and gene_sets are for tables of probes or genes, not {study.kind}. Remove them."
        )

if study.simulated and hasattr(simulator(study.config.simulate), "write_genes"):

    rule simulate_genes:
        output:
            probe_map="simulated/probe_map.tsv",
            gene_sets="simulated/gene_sets.gmt",
        log:
            "logs/simulate_genes.log",
        priority: 10
        localrule: True
        conda:
            environment()
        resources:
            mem_mb=memory(300),
            runtime=minutes(5),
        params:
            files=files,
            settings=settings(cohort=study.config.simulate),
        shell:
            job("simulate:write_genes")

    GENE_FILES = {name: path or rules.simulate_genes.output[name] for name, path in GENE_FILES.items()}


def signature_sizes(analysis):
    """The models that get a signature, by name, each with its size."""
    sparse = any(model.model in SPARSE_MODELS for model in analysis.models)
    if analysis.brief or not (sparse or study.kind == "microarray" or any(GENE_FILES.values())):
        return {}
    return {
        model.name: None if model.model in SPARSE_MODELS else study.config.annotation.signature_size
        for model in analysis.models
        if MODELS[model.model].extra is None
    }


def for_each_signature(folder):
    return lambda wildcards: [
        f"{folder}/{wildcards.analysis}/{file_name(name)}" for name in signature_sizes(analysis_of(wildcards))
    ]


SIGNATURES = {
    name: sizes for name, analysis in study.analyses.items() if (sizes := signature_sizes(analysis))
}


rule tuning:
    input:
        folds=for_each_model("folds/{analysis}/{model}"),
        models=for_each_model("models/{analysis}/{model}"),
    output:
        section=directory("work/sections/{analysis}/tuning"),
    log:
        "logs/tuning/{analysis}.log",
    conda:
        environment()
    resources:
        mem_mb=memory(1000),
        runtime=minutes(5),
    params:
        files=files,
        settings=settings(analysis=analysis_of),
    shell:
        job("tuning:describe")


rule match_genes:
    input:
        **{name: user_file(path) for name, path in GENE_FILES.items()},
        matrix=MATRIX,
    output:
        genes="work/genes.json",
    log:
        "logs/match_genes.log",
    # The map of another platform should stop the run before the long work, not after it.
    priority: 10
    conda:
        environment()
    resources:
        mem_mb=memory(1500),
        runtime=minutes(10),
    params:
        files=files,
        settings=settings(
            inputs=fingerprint([study.config.annotation.probe_map, study.config.annotation.gene_sets]),
        ),
    shell:
        job("genes:match_genes")


rule signatures:
    input:
        matrix=matrix_of,
        design=rules.design.output.design,
        folds=for_each_signature("folds"),
        models=for_each_signature("models"),
        genes=rules.match_genes.output.genes if any(GENE_FILES.values()) else [],
    output:
        table="work/signatures/{analysis}.parquet",
        section=directory("work/sections/{analysis}/signatures"),
    log:
        "logs/signatures/{analysis}.log",
    conda:
        environment()
    resources:
        mem_mb=memory(2000, per_input_mb=4),
        runtime=minutes(15),
    params:
        files=files,
        settings=settings(
            analysis=lambda wildcards: analysis_of(wildcards).name,
            sizes=lambda wildcards: SIGNATURES[wildcards.analysis],
            simulated=study.simulated,
        ),
    shell:
        job("signatures:describe")


rule signature_overlap:
    input:
        tables=expand(rules.signatures.output.table, analysis=SIGNATURES),
    output:
        section=directory("work/sections/signature_overlap"),
    log:
        "logs/signature_overlap.log",
    conda:
        environment()
    resources:
        mem_mb=memory(1000),
        runtime=minutes(5),
    params:
        files=files,
        settings=settings(simulated=study.simulated),
    shell:
        job("signatures:compare")


SECTIONS += [
    (45, f"work/sections/{name}/tuning")
    for name, analysis in study.analyses.items()
    if any(model.grid or model.tune_threshold for model in analysis.models)
]
SECTIONS += [(55, f"work/sections/{name}/signatures") for name in SIGNATURES]
if sum(map(len, SIGNATURES.values())) > 1:
    SECTIONS.append((56, rules.signature_overlap.output.section))
