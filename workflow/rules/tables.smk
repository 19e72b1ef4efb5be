# Tables to the matrix, and for every kind of data a description of each analysis's cohort.

from bloodmark.study.cohort import label_column


def table_reading():
    """The `tables` settings. A table may repeat a column that labels come from, which is never a feature."""
    sources = {label_column(analysis) for analysis in study.config.analyses.values()}
    sources |= {name for _, name in study.config.columns if name}
    ignore = [*study.config.tables.ignore, *sorted(sources - {"label"})]
    return study.config.tables.model_copy(update={"ignore": ignore})


if study.kind != "reads":

    rule read_tables:
        input:
            tables=list(map(user_file, study.tables)),
        output:
            matrix=directory(MATRIX),
            qc="qc.tsv",
            section=directory("work/sections/table"),
        log:
            "logs/read_tables.log",
        conda:
            environment()
        resources:
            mem_mb=memory(1000, per_input_mb=8),
            runtime=minutes(10, per_input_mb=0.01),
        params:
            files=files,
            settings=settings(
                kind=study.kind,
                samples=[sample.id for sample in study.samples.values()],
                reading=table_reading(),
                genotypes=study.config.genotypes,
                inputs=fingerprint(study.config.table),
            ),
        shell:
            job("tables:write_matrix")

    SECTIONS += [(25, "work/sections/table")]


rule describe_cohort:
    input:
        matrix=MATRIX,
        design="work/design/{analysis}",
    output:
        cohort=directory("work/sections/{analysis}/cohort"),
        structure=directory("work/sections/{analysis}/structure"),
    log:
        "logs/describe_cohort/{analysis}.log",
    conda:
        environment()
    resources:
        mem_mb=memory(1000, per_input_mb=3),
        runtime=minutes(15),
    params:
        files=files,
        settings=settings(
            name=lambda wildcards: analysis_of(wildcards).name,
            preprocess=study.config.preprocess,
            genotypes=study.config.genotypes,
            simulated=study.simulated,
        ),
    shell:
        job("cohort:describe")


SECTIONS += [
    (position, f"work/sections/{name}/{part}")
    for name, analysis in study.analyses.items()
    if not analysis.brief
    for position, part in ((20, "cohort"), (30, "structure"))
]
