"""Every model by name, with its traits. Nothing heavy is imported here, because reading a config needs it."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from pkgutil import resolve_name
from typing import Any, Literal

from bloodmark.errors import InputError

# reads: the Dataset itself. counts: raw counts. genotypes: allele doses. numeric: normalised and scaled.
# In the last two, a value owes nothing to the sample's other features, and is NaN if missing. quantities: log2 of
# amounts that rise and fall together with the sample's size, and minus infinity if undetected. values: any others.
InputType = Literal["reads", "counts", "genotypes", "numeric", "quantities", "values"]


@dataclass(frozen=True)
class Context:
    """What an estimator may know before it sees data."""

    input_type: InputType
    seed: int
    from_counts: bool = False


@dataclass(frozen=True)
class ModelType:
    builder: str  # "module:function" in this package, which takes a Context and returns a Classifier
    description: str  # for the Methods paragraph
    cost: int = 25  # of a fit to a small cohort, roughly, in fits of a ridge logistic regression
    input_types: tuple[InputType, ...] = ("numeric",)  # in order of preference
    sections: tuple[str, ...] = ()  # the optional parts of the report that it asks for
    sparse: bool = False  # whether it uses only the few features that it chose
    locked: bool = False  # whether the final model reads its own features alone, as an assay measures them
    extra: str | None = None  # the optional dependency, and conda environment, that it needs
    max_jobs: int = 8  # that share its folds; fewer where a job is slow to start

    def load(self) -> Callable[[Context], Any]:
        return resolve_name(f"bloodmark.models.{self.builder}")


MODELS = {
    "auto": ModelType(
        "auto.classifier:build",
        "a blend of ridge discriminants and extra trees on rank-normalised features, calibrated on inner folds",
        cost=5,
    ),
    "panel": ModelType(
        "panel.classifier:build",
        "a ridge discriminant on a few markers, chosen by forward selection and calibrated on inner folds",
        cost=2,
        input_types=("quantities", "values"),
        sparse=True,
        locked=True,
    ),
    "logistic": ModelType("logistic:build", "ridge logistic regression", cost=1),
    "rf": ModelType("forest:build_random_forest", "a random forest"),
    "extra_trees": ModelType("forest:build_extra_trees", "extremely randomised trees"),
    "lda_rf": ModelType(
        "lda_rf:build",
        "linear discriminant analysis followed by a random forest",
        input_types=("counts", "numeric"),
    ),
    "mlp": ModelType("mlp:build", "a multilayer perceptron", cost=10),
    "svm_rfe": ModelType(
        "svm_rfe.classifier:build",
        "an RBF support vector machine after recursive feature elimination",
        cost=100,
        sections=("elimination",),
    ),
    "lstm": ModelType(
        "lstm.classifier:build",
        "an LSTM network over the abundant reads",
        cost=100,
        input_types=("reads",),
        extra="lstm",
        max_jobs=2,
    ),
    "ft": ModelType("functional_trees.tree:build", "a functional tree", cost=5, sparse=True),
    "adaboost_ft": ModelType(
        "functional_trees.adaboost:build", "Real AdaBoost of functional trees", sparse=True
    ),
    "tree": ModelType(
        "genotype.tree:build",
        "a decision tree",
        cost=2,
        input_types=("genotypes", "numeric"),
        sections=("trees",),
    ),
    "naive_bayes": ModelType(
        "genotype.naive_bayes:build", "naive Bayes", cost=1, input_types=("genotypes", "numeric")
    ),
    "tree_vote": ModelType(
        "genotype.vote:build",
        "a vote of decision trees over several genotype encodings",
        input_types=("genotypes",),
        sections=("trees", "training_roc"),
    ),
}
# What each optional dependency is imported as, and how to get it.
EXTRAS = {
    "lstm": (
        "keras",
        'TensorFlow. In a clone of bloodmark, run `pip install ".[lstm]"`, or use `--sdm conda`.',
    )
}


def require_extra(name: str) -> None:
    module, needed = EXTRAS[name]
    if find_spec(module) is None:
        raise InputError(f"The model `{name}` needs {needed}")
