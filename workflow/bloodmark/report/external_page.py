"""The page that `predict` writes where the new samples have labels."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from bloodmark.display.section import Section
from bloodmark.external.report import show_external
from bloodmark.external.verdict import ExternalSet
from bloodmark.model_file.description import Description
from bloodmark.report.page import render_page
from bloodmark.wording import counted


def external_page(
    tested: ExternalSet,
    description: Description,
    cautions: Sequence[str],
    inferred: Sequence[str],
    prevalence: float | None,
) -> str:
    ranking, *others = tested.judgements
    end = {
        "analysis": "",
        "headline": ranking.sentence,
        "invalid": [],
        "caution": [*(found.sentence for found in others if found.doubtful), *cautions],
        "inferred": [],
        "ok": [],
    }
    about = [
        f"The saved {description.model} model, which distinguishes {tested.scorer.outcome.task}, was applied unchanged "
        f"to {counted(len(tested.predictions), 'labelled sample')}.",
        *([description.recalibrated.sentence] if description.recalibrated else []),
        *(found.sentence for found in others if not found.doubtful),
    ]
    settings = description.model_dump(include={"model", "classes", "inputs", "sheet", "settings"})
    with tempfile.TemporaryDirectory(prefix="bloodmark-") as scratch:
        with Section(Path(scratch), "external") as part:
            part.text(" ".join(about))
            show_external(part, tested, "new", prevalence, alone=True)
            if inferred:
                part.heading("How the files were read")
                part.text(" ".join(inferred))
        blocks = [block | {"path": f"{scratch}/{block.get('file')}"} for block in part.blocks]
        parts = [{"title": "Performance in the new cohort", "analysis": None, "blocks": blocks}]
        # Only the model is known to be of simulated data, and a caution says so.
        return render_page("External validation", False, settings, [end], [], parts, "predict")
