"""What was worked out about the input files, for the top of the report and the console."""

import pandas as pd

from bloodmark.display.section import Section
from bloodmark.reads.qc import doubt_sentences
from bloodmark.results import StudyResults
from bloodmark.wording import shortened

MAX_SENTENCES, MAX_LENGTH = 10, 320


def keep_inferences(results: StudyResults, part: Section) -> None:
    sentences = list(results.data.notes["messages"])
    if results.data.sequences is not None:
        libraries = results.quality["layout"].value_counts()
        layouts = "; ".join(
            f"{layout} in {count} of {libraries.sum()}" for layout, count in libraries.items()
        )
        sentences[:0] = [
            f"The libraries' layout is {layouts}. `reads.kit` or the sheet's `kit` states another.",
            *doubt_sentences(results.quality.set_index("sample")["doubts"].to_dict()),
        ]
    if len(sentences) > MAX_SENTENCES:
        sentences[MAX_SENTENCES:] = ["The report's section on the table or the libraries has the rest."]
    part.keep("inferred", pd.DataFrame({"sentence": [shortened(each, MAX_LENGTH) for each in sentences]}))
