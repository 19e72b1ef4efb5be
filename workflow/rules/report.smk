# The targets, and the page and tables that gather every analysis.


localrules:
    all,
    features,


rule features:
    input:
        MATRIX,
        "qc.tsv",


if study.unanswerable:

    # Reached only if hooks are off: lifecycle.before_jobs stops the run first, unless it ends at `features`.
    rule all:
        input:
            rules.features.input,
        params:
            cause=lambda wildcards: study.unanswerable,
        shell:
            "echo {params.cause:q} >&2; exit 1"

else:

    rule report:
        input:
            results=[f"work/results/{name}" for name in study.analyses],
            sections=[folder for _, folder in sorted(SECTIONS, key=lambda section: section[0])],
            audit="work/audit.json",
        output:
            page=report("report.html", category="Report"),
            metrics=report("metrics.tsv", category="Tables"),
            predictions=report("predictions.tsv", category="Tables"),
            figures=report(
                directory("figures"),
                patterns=["{name}.png"],
                category="Figures",
                labels={"figure": "{name}"},
            ),
            tables=directory("tables"),
            summary="work/summary.txt",
        log:
            "logs/report.log",
        conda:
            environment()
        resources:
            mem_mb=memory(1500, per_input_mb=4),
            runtime=minutes(10),
        params:
            files=files,
            settings=settings(
                config=study.config,
                positions=sorted(position for position, _ in SECTIONS),
            ),
        shell:
            job("report:write_report")

    rule all:
        input:
            rules.features.input,
            rules.report.output,
            "audit.tsv",
            "biomarkers.tsv",
