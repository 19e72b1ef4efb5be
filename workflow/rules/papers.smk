# What a comparison with a paper needs: leaky protocols, and figures that set analyses side by side.

from collections import Counter
from types import SimpleNamespace

from bloodmark.study.figures import series_model

PROTOCOL_SCORES = "work/protocols/{analysis}.parquet"


def timed_jobs(analysis, model):
    """Snakemake's benchmark files of the jobs behind a model's scores, by stage."""
    wildcards = SimpleNamespace(analysis=file_name(analysis.name), model=file_name(model))
    folder = f"benchmarks/folds/{wildcards.analysis}/{wildcards.model}"
    folds = [f"{folder}/{chunk}.tsv" for chunk in range(chunks_of(wildcards))]
    if study.kind != "reads":
        return {"validation": folds}
    fragments, samples, builtin = analysis.fragments, samples_in(analysis), READS.engine == "builtin"
    features = ["benchmarks/count_features.tsv"]
    if fragments.blocks > 1:
        features = [f"benchmarks/cut_fragments/{fragments.blocks}/{fragments.use}.tsv"]
        features += [f"benchmarks/seqkit/{name}/{fragments.blocks}.tsv" for name in samples if not builtin]
    reading = expand("benchmarks/collapse/{sample}.tsv" if builtin else TOOL_BENCHMARKS, sample=samples)
    return {"reading": reading, "features": features, "validation": folds}


def source_of(figure, series):
    """The model, class sizes and files behind a series; none if it has only printed values."""
    if series.analysis is None:
        return None
    analysis, model = study.config.analyses[series.analysis], series_model(series, study.config)
    name = file_name(analysis.name)
    source = {"model": model, "classes": Counter(row["label"] for row in study.cohorts[analysis.name])}
    if figure.show == "times":
        source["benchmarks"] = timed_jobs(analysis, model)
    elif figure.show == "scores":
        source["scores"] = PROTOCOL_SCORES.format(analysis=name)
    elif figure.show != "classes":
        source["sweep"] = SWEEP_SCORES.format(analysis=name)
    return source


def files_behind(source):
    timed = [file for stage in source.get("benchmarks", {}).values() for file in stage]
    return timed + [source[key] for key in ("scores", "sweep") if key in source]


rule protocols:
    input:
        matrix=matrix_of,
        design=rules.design.output.design,
        predictions=rules.score.output.predictions,
    output:
        scores=PROTOCOL_SCORES,
    log:
        "logs/protocols/{analysis}.log",
    conda:
        lambda wildcards: environment_for(analysis_of(wildcards).models)
    resources:
        mem_mb=memory(2000, per_input_mb=4),
        runtime=minutes(120, per_input_mb=0.2),
    params:
        files=files,
        settings=settings(recipes=recipes_of, leaky=study.config.leaky, seed=study.config.seed),
    shell:
        job("protocols:score")


if study.config.leaky and study.analyses:

    rule protocol_metrics:
        input:
            scores=expand(PROTOCOL_SCORES, analysis=study.analyses),
        output:
            table=report("protocol_metrics.tsv", category="Tables"),
            section=directory("work/sections/protocols"),
        log:
            "logs/protocol_metrics.log",
        conda:
            environment()
        resources:
            mem_mb=memory(1000),
            runtime=minutes(10),
        params:
            files=files,
            settings=settings(
                analyses=[analysis.name for analysis in study.analyses.values()],
                simulated=study.simulated,
            ),
        shell:
            job("figures:tabulate")

    SECTIONS += [(28, "work/sections/protocols")]


if study.config.figures and study.analyses:
    SOURCES = [[source_of(figure, series) for series in figure.series] for figure in study.config.figures]

    rule comparisons:
        input:
            behind=sorted(
                {f for figure in SOURCES for source in figure if source for f in files_behind(source)}
            ),
        output:
            section=directory("work/sections/comparisons"),
        log:
            "logs/comparisons.log",
        conda:
            environment()
        resources:
            mem_mb=memory(1500),
            runtime=minutes(10),
        params:
            files=files,
            settings=settings(
                figures=study.config.figures,
                sources=SOURCES,
                simulated=study.simulated,
            ),
        shell:
            job("figures:draw")

    SECTIONS += [(29, "work/sections/comparisons")]
