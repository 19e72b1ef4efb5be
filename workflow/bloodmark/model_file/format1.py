"""Format 1, a skops archive of the objects of release 0.1.0, as version 1 of each step.

This is frozen. It reads the archive as plain data and imports none of the classes that the archive names.
"""

import io
import json
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from scipy.linalg import block_diag

from bloodmark.models.registry import require_extra
from bloodmark.storable import StoredStep

# The classes whose attributes are stored as they were, less any trailing underscore.
TAGS = {
    "AlleleDoses": "allele_doses",
    "AnalyteNormaliser": "log_skewed",
    "AutoClassifier": "auto",
    "BoostedFunctionalTrees": "boosted_functional_trees",
    "ComBat": "combat",
    "EncodingVote": "encoding_vote",
    "FunctionalTree": "functional_tree",
    "GenotypeBayes": "genotype_bayes",
    "GenotypeEncoder": "genotype_encoder",
    "GenotypeTree": "genotype_tree",
    "KmerFIDF": "kmer_fidf",
    "LevelBayes": "level_bayes",
    "LevelTree": "level_tree",
    "Levels": "genotype_levels",
    "PoolingWeights": "pooling_weights",
    "RidgeLogistic": "logistic",
    "ScaledDoses": "scaled_doses",
}
LSTM_WEIGHTS = (
    "sequential/layers/embedding/vars/0",
    *(f"sequential/layers/lstm/cell/vars/{number}" for number in range(3)),
    *(f"sequential_1/layers/{layer}/vars/{number}" for layer in ("dense", "dense_1") for number in range(2)),
)


def convert_format1(about: dict[str, Any], folder: Path) -> tuple[dict[str, Any], dict[str, StoredStep]]:
    """The description and the steps."""
    with zipfile.ZipFile(folder / "pipeline.skops") as archive:
        parts = read_node(json.loads(archive.read("schema.json")), archive)
    recipe, stages, training = about["recipe"], dict(parts["steps"]), parts["training"]
    model = step(
        "fitted_model",
        preprocessor=preprocessor(parts["preparation"]),
        selected=stages["select"].support_ if "select" in stages else None,
        estimator=converted(stages["classify"]),
        positive=recipe["positive"],
        threshold=about["threshold"],
        tuning=about["tuning"],
    )
    profile = step(
        "training_profile",
        preprocessor=preprocessor(training["preparation"]),
        centre=training["centre"],
        distance_limit=training["usual_distance"],
        features=training["features"],
        max_missing=training["most_missing"],
    )
    return description(about), {"model": model, "training": profile}


def description(about: dict[str, Any]) -> dict[str, Any]:
    recipe, labelling = about["recipe"], about["labelling"]
    reading = {
        f"{group}.{key}": value for group, keys in about["reading"].items() for key, value in keys.items()
    }
    del reading["genotypes.haplotypes"]
    if recipe["kind"] == "reads":
        reading["reads.count"] = "molecules" if about["notes"]["counting"]["molecules"] else "reads"
    sheet = {f"analysis.threshold.{key}": value for key, value in (labelling["threshold"] or {}).items()}
    return about | {
        "model": recipe["model"]["model"],
        "inputs": [{"kind": recipe["kind"], "reading": reading}],
        "sheet": sheet | {"analysis.label": labelling["label"], "analysis.classes": labelling["classes"]},
        "seed": recipe["seed"],
        "settings": recipe,
    }


def read_node(node: dict[str, Any], archive: zipfile.ZipFile) -> Any:
    """An object becomes its attributes, with the name of its class as `was`."""
    match node["__loader__"]:
        case "JsonNode":
            return json.loads(node["content"])
        case "DictNode":
            return {key: read_node(item, archive) for key, item in node["content"].items()}
        case "ListNode" | "TupleNode":
            return [read_node(item, archive) for item in node["content"]]
        case "NdArrayNode" if "file" in node:
            array = np.load(io.BytesIO(archive.read(node["file"])), allow_pickle=False)
            return array if node["__class__"] == "ndarray" else array[()]
        case "BytesNode":
            return archive.read(node["file"])
        case "ObjectNode" | "TreeNode" if "content" in node:
            state = read_node(node["content"], archive)
            return SimpleNamespace(**state.get("__dict__", state), was=node["__class__"])
    return None  # such as a random state, which no prediction uses


def step(tag: str, /, **state: Any) -> StoredStep:
    return StoredStep(tag, 1, state)


def kept(old: SimpleNamespace, tag: str, /, **changes: Any) -> StoredStep:
    """Its plain attributes and those of `TAGS`' classes. A fitted attribute comes before a setting of its name."""
    names = sorted(name for name in vars(old) if name.rstrip("_") not in changes)
    return step(tag, **{name.rstrip("_"): converted(getattr(old, name)) for name in names} | changes)


def converted(old: Any) -> Any:
    if isinstance(old, dict):
        return {key: converted(item) for key, item in old.items()}
    if isinstance(old, list):
        return [converted(item) for item in old]
    if not isinstance(old, SimpleNamespace):
        return old
    return kept(old, TAGS[old.was]) if old.was in TAGS else REBUILT.get(old.was, lambda _: None)(old)


def preprocessor(old: SimpleNamespace) -> StoredStep:
    match old.was:
        case "FunctionTransformer":
            return step("preprocessor", source=step("whole_dataset"), steps=[])
        case "Extended":
            extended = preprocessor(old.base)
            unused = {"median": 0.0, "mean": 0.0, "scale": 1.0}
            extended.state["steps"] += [step("panel", columns=old.columns_)] + [
                kept(each, "covariate", **({} if each.levels_ is None else unused))
                for each in old.covariates_
            ]
            return extended
        case "NumericPreparation":
            min_share = 0 if old.kind == "analytes" else 0.5
            source = kept(old, "features", open_ended=old.kind == "reads", min_share=min_share)
            return step("preprocessor", source=source, steps=list(numeric_steps(old)))
    return step("preprocessor", source=converted(old), steps=[])


def numeric_steps(old: SimpleNamespace) -> Iterator[StoredStep]:
    normaliser, settings = old.normaliser_, old.normaliser_.settings
    cpm = {"depth": settings.depth, "log": settings.log is not False}
    if normaliser.was == "ArrayNormaliser":
        background_p = settings.detection_p if settings.background else None
        yield kept(normaliser, "normalise_arrays", background_p=background_p, log=settings.log)
    else:
        yield step("log_cpm", **cpm) if normaliser.was == "CountNormaliser" else converted(normaliser)
    if old.combat_ is not None:
        yield converted(old.combat_)
        if old.takes == "counts":
            yield step("counts_again", **cpm)
    if old.panel_columns_ is not None:
        yield step("panel", columns=old.panel_columns_)
    yield step("standardise", fill=old.fill_, mean=old.mean_, scale=old.scale_)


def tree_arrays(trees: list[SimpleNamespace], probabilities: np.ndarray) -> StoredStep:
    nodes = np.concatenate([tree.nodes for tree in trees])
    bounds = np.cumsum([0] + [len(tree.nodes) for tree in trees])
    children = (
        np.c_[nodes["left_child"], nodes["right_child"]] + np.repeat(bounds[:-1], np.diff(bounds))[:, None]
    )
    splits = {"feature": nodes["feature"], "threshold": nodes["threshold"], "children": children}
    return step("tree_arrays", bounds=bounds, probabilities=probabilities, **splits)


def forest(old: SimpleNamespace) -> StoredStep:
    return kept(old, "forest", trees=kept(old, "tree_arrays", probabilities=old.value_))


def lda_forest(old: SimpleNamespace) -> StoredStep:
    if old.counts:
        (_, fidf), (_, logs) = old.scaling_.steps
        scaling = kept(logs, "lda_scale", fidf=converted(fidf))
    else:
        mean, scale = (array.astype(np.float32) for array in (old.scaling_.mean_, old.scaling_.scale_))
        scaling = step("lda_scale", fidf=None, unit=1.0, mean=mean, scale=scale)
    trees = [estimator.tree_ for estimator in old.forest_.estimators_]
    probabilities = np.concatenate([tree.values[:, 0] for tree in trees])
    return kept(old, "lda_forest", scaling=scaling, trees=tree_arrays(trees, probabilities))


def numeric_tree(old: SimpleNamespace) -> StoredStep:
    counts, priors = old.counts_, old.priors_
    mass = (counts * counts[0].sum() / counts[0] + len(priors)) * priors
    return kept(
        old, "numeric_tree", tree=tree_arrays([old.tree_.tree_], mass / mass.sum(axis=1, keepdims=True))
    )


def gaussian_bayes(old: SimpleNamespace) -> StoredStep:
    bayes = old.bayes_
    return kept(old, "gaussian_bayes", priors=bayes.class_prior_, means=bayes.theta_, variances=bayes.var_)


def mlp(old: SimpleNamespace) -> StoredStep:
    return kept(old, "mlp", weights=old.network_.coefs_, biases=old.network_.intercepts_)


def svm_rfe(old: SimpleNamespace) -> StoredStep:
    svms = old.machines_
    machines = step(
        "rbf_machines",
        coefficients=block_diag(*(svm.dual_coef_.T for svm in svms)),
        intercepts=np.concatenate([svm.intercept_ for svm in svms]),
        gamma=svms[0].gamma,
    )
    return kept(
        old, "svm_rfe", machines=machines, support_vectors=np.vstack([svm.support_vectors_ for svm in svms])
    )


def lstm(old: SimpleNamespace) -> StoredStep:
    require_extra("lstm")
    import h5py  # Keras depends on it

    with h5py.File(io.BytesIO(old.network_)) as file:
        weights = [file["layers"][name][()] for name in LSTM_WEIGHTS]
    importances = np.array([old.importances_by_name_[read] for read in old.reads_])
    return kept(
        old, "lstm", reads=old.reads, sequences=old.reads_, weights=weights, feature_importances=importances
    )


REBUILT: dict[str, Callable[[SimpleNamespace], StoredStep | None]] = {
    "Forest": forest,
    "LdaForest": lda_forest,
    "LSTMClassifier": lstm,
    "MultiLayerPerceptron": mlp,
    "NumericBayes": gaussian_bayes,
    "NumericTree": numeric_tree,
    "SvmRfe": svm_rfe,
}
