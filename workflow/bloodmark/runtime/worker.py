"""One process per local run that imports the libraries once, and forks for each job.

A job gets its client's streams, folder and environment, and ends when its client or the worker does. The worker
ends when the process that started it does. All of that rests on Linux; elsewhere each job starts by itself.
"""

import atexit
import ctypes
import fcntl
import os
import secrets
import select
import signal
import socket
import struct
import subprocess
import sys
import traceback
from contextlib import suppress
from importlib import import_module
from typing import NoReturn

from bloodmark.runtime.client import ADDRESS
from bloodmark.runtime.runner import load_job, long_lived, run_job, use_one_thread

PR_SET_PDEATHSIG = 1
# Imported one at a time while no job is waiting, in the order in which a study needs them.
ANALYSIS_MODULES = (
    *("pandas", "pyarrow.parquet", "pyarrow.dataset", "scipy.sparse", "scipy.stats", "sklearn.base"),
    *(
        "bloodmark.validation.steps",
        "bloodmark.models.auto",
        "matplotlib.figure",
        "bloodmark.display.warm_up",
    ),
    *("bloodmark.report.steps", "bloodmark.audit.steps", "bloodmark.biomarkers.steps"),
)
# Else glibc hands each freed array back to the system, and a fold pays to have its pages cleared again.
REUSE_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(128 << 20)}
WORKERS: list[subprocess.Popen[bytes]] = []


def start_worker(analyses: bool) -> None:
    """Unless one is running, or BLOODMARK_WORKER is `off`. With `analyses`, it gets ready to fit and draw."""
    if WORKERS or sys.platform != "linux" or os.environ.get(ADDRESS) == "off":
        return
    # An abstract address leaves no file behind, and clients can queue at it before the worker is ready.
    address = f"bloodmark-{secrets.token_hex(8)}"
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(f"\0{address}")
        listener.listen(socket.SOMAXCONN)
        command = [
            sys.executable,
            "-P",
            "-m",
            __name__,
            str(os.getpid()),
            *(ANALYSIS_MODULES if analyses else ["numpy"]),
        ]
        WORKERS.append(subprocess.Popen(command, stdin=listener.fileno(), env=REUSE_MEMORY | os.environ))
    os.environ[ADDRESS] = address


@atexit.register
def stop_worker() -> None:
    while WORKERS:
        del os.environ[ADDRESS]
        with WORKERS.pop() as worker:
            worker.kill()


def end_with(parent: int) -> None:
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != parent:
        os._exit(1)


def reap(*_: object) -> None:
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def serve(parent: int, modules: list[str]) -> NoReturn:
    end_with(parent)
    use_one_thread()
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGCHLD, reap)
    listener, worker = socket.socket(fileno=os.dup(0)), os.getpid()
    while True:
        while modules and not select.select([listener], [], [], 0)[0]:
            with long_lived():
                import_module(modules.pop(0))
        with listener.accept()[0] as client:
            if not (request := receive(client)):
                continue
            streams, words = request
            with suppress(Exception):  # the job meets the same error, and reports it in its own log
                load_job(words[0])
            if os.fork() == 0:
                listener.close()
                end_with(worker)
                do_job(client, streams, *words)
            for stream in streams:
                os.close(stream)


def receive(client: socket.socket) -> tuple[list[int], list[str]] | None:
    """The client's streams and words; None if it is another user's, or gone."""
    credentials = client.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, struct.calcsize("3i"))
    if struct.unpack("3i", credentials)[1] != os.getuid():
        return None
    streams, message = socket.recv_fds(client, 1, 3)[1], b""
    while not message.endswith(b"\0\0"):
        if not (more := client.recv(1 << 16)):
            return None
        message += more
    return streams, os.fsdecode(message[:-2]).split("\0")


def do_job(
    client: socket.socket, streams: list[int], name: str, log: str, folder: str, *variables: str
) -> NoReturn:
    status = 1
    try:
        # The client sends nothing more, so the next event is its end, and SIGIO then ends this process too.
        fcntl.fcntl(client, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(client, fcntl.F_SETFL, os.O_ASYNC)
        if select.select([client], [], [], 0)[0]:
            os._exit(status)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        for standard, stream in enumerate(streams):
            os.dup2(stream, standard)
            os.close(stream)
        os.chdir(folder)
        os.environ.clear()
        os.environ.update({key: value for key, _, value in (each.partition("=") for each in variables)})
        status = run_job(name, log)
    except BaseException:
        traceback.print_exc()
    finally:
        with suppress(OSError):
            sys.stdout.flush()
            sys.stderr.flush()
        with suppress(OSError):
            client.send(bytes([status]))
        os._exit(status)


if __name__ == "__main__":
    serve(int(sys.argv[1]), sys.argv[2:])
