"""Final models, made by the workflow's own steps in this process."""

from bloodmark.model_file.description import BlockInput, Description
from bloodmark.model_file.final import fit_for_use
from bloodmark.model_file.steps import fit_final
from bloodmark.model_file.storage import SavedModel, load_saved, save_model
from bloodmark.settings.loading import gather, validated
from bloodmark.settings.study import StudyConfig
from bloodmark.study.study import load_study
from bloodmark.validation.cohort import build_design


def save(learner, data, folder):
    """Fit to a cohort in memory, and save with the default ways of reading new data."""
    spec, (model, training, _) = learner.spec, fit_for_use(learner, data)
    description = Description(
        model=spec.model.model,
        classes=model.outcome.classes,
        inputs=[BlockInput(kind=spec.kind, reading={})],
        sheet={"analysis.label": "label"},
        seed=spec.seed,
        simulated=False,
        subjects=[],
        settings=spec.model_dump(mode="json"),
    )
    saved = SavedModel(description, model, training)
    save_model(saved, folder)
    return saved


def train(folder, **config):
    """Save the first model of a study of tables in `folder/model`, as a run of this config would."""
    study = load_study(validated(StudyConfig, gather([], config, folder)))
    config, [analysis] = study.config, study.analyses.values()
    matrix = study.kind.read(config.table, study.sheet.ids.tolist(), study.table_settings, config.genotypes)
    matrix.save(folder / "matrix")
    build_design(matrix, study.sheet, analysis, config.seed).save(folder / "design")
    paths = (folder / name for name in ("matrix", "design", "model", "tested.parquet"))
    fit_final(
        *paths, study.spec(analysis, analysis.models[0]), study.reading_settings(analysis), simulated=False
    )
    return load_saved(folder / "model")
