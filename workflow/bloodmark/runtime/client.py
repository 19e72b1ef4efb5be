"""A rule's command. It hands the job to the run's worker if there is one, and otherwise does it itself."""

import os
import socket
import sys

ADDRESS = "BLOODMARK_WORKER"


def main(name: str, log: str) -> int:
    with socket.socket(socket.AF_UNIX) as worker:
        if os.environ.get(ADDRESS, "off") != "off" and worker.connect_ex(f"\0{os.environ[ADDRESS]}") == 0:
            words = [name, log, os.getcwd(), *map("=".join, os.environ.items())]  # noqa: PTH109 (a slow import)
            socket.send_fds(worker, [b"\0"], [0, 1, 2])
            worker.sendall(os.fsencode("\0".join(words) + "\0\0"))
            if status := worker.recv(1):
                return status[0]
            sys.exit("Error: the job was killed, perhaps for lack of memory.")
    from bloodmark.runtime.runner import run_job

    return run_job(name, log)
