"""Every check by its name in audit.tsv. Nothing heavy is imported here, because planning a run needs it."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Check:
    # "module:function" in `checks`. It takes an Audit and a Section, and yields levels with their messages.
    function: str
    about_score: bool = False  # whether it quotes a score, which an invalid study's headline never does
    # The checks of one job run together. `refits` fits models, and `shuffles` waits for the permuted labels.
    job: Literal["scores", "refits", "shuffles"] = "scores"


# In order of weight: what could make a score false comes before what makes it less useful.
CHECKS = {
    "restated_label": Check("restated_label:check"),
    "listed_features": Check("listed_features:check", job="refits"),
    "technical_factor": Check("confounders:check_technical_factors"),
    "qc_factor": Check("confounders:check_qc_factors"),
    "test_split": Check("held_out_split:check_design"),
    "label_swap": Check("replicates:check_label_swaps"),
    "replicates": Check("replicates:check_replicates"),
    "haemolysis": Check("haemolysis:check"),
    "composition": Check("composition:check"),
    "covariate": Check("confounders:check_covariates"),
    "subjects": Check("subjects:check"),
    "grouped_score": Check("grouped_score:check", about_score=True, job="refits"),
    "test_calls": Check("held_out_split:check_calls", about_score=True),
    "held_out_studies": Check("held_out_split:check_studies", about_score=True),
    "permutation": Check("permutation:check", about_score=True, job="shuffles"),
    "baselines": Check("baselines:check", about_score=True),
    "clinical_value": Check("clinical_value:check", about_score=True, job="refits"),
    "optimism_gap": Check("optimism_gap:check", about_score=True, job="refits"),
    "predictive_values": Check("predictive_values:check", about_score=True),
    "calibration": Check("calibration:check", about_score=True),
    "model_comparison": Check("model_comparison:check", about_score=True),
    "learning_curve": Check("learning_curve:check", about_score=True, job="refits"),
}
