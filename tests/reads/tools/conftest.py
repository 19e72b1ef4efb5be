import pytest
from helpers import require

from bloodmark.reads.tools import programs


@pytest.fixture(scope="module", autouse=True)
def installed():
    require("fastqc", "seqkit", (programs.command("trimmomatic") or ["trimmomatic"])[0])
    with pytest.MonkeyPatch.context() as patch:
        # On files this small, Java would spend most of its time compiling.
        patch.setenv("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
        yield
