"""On PYTHONPATH, this makes each forked job list the files of the functions that it calls, in $CALLS/PID.

The file's first line holds the job's name and its log.
"""

import os
import sys
import threading
from pathlib import Path

seen, job = set(), []


def is_overhead(frame):
    """Importing a module and recording a job's usage are no part of its work."""
    while frame and frame.f_code.co_name != "run_job":
        if frame.f_code.co_name in ("<module>", "write_usage"):
            return True
        frame = frame.f_back
    return False


def note_call(frame, event, argument):
    code = frame.f_code
    if code.co_filename in seen or "/bloodmark/" not in code.co_filename:
        return
    if code.co_name == "run_job":
        job.append(Path(os.environ["CALLS"], str(os.getpid())).open("w", buffering=1))  # noqa: SIM115
        print(frame.f_locals["name"], frame.f_locals["log"], file=job[0])
    if job and not is_overhead(frame):
        seen.add(code.co_filename)
        print(code.co_filename, file=job[0])


os.register_at_fork(after_in_child=lambda: (sys.settrace(note_call), threading.settrace(note_call)))
