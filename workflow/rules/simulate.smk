# The files of a simulated cohort.

if study.simulated:

    rule simulate:
        output:
            sheet=study.sheet_path,
            data=[
                *study.tables,
                *(file for sample in study.samples.values() for file in sample.reads),
                *(["simulated/annotation.fasta"] if study.kind == "reads" else []),
            ],
        log:
            "logs/simulate.log",
        conda:
            environment()
        resources:
            mem_mb=memory(2000),
            runtime=minutes(20),
        params:
            files=files,
            settings=settings(cohort=study.config.simulate, seed=study.config.seed),
        shell:
            job("simulate:write_cohort")
