"""Run the demo locally, then under conda and on a one-node SLURM, and check that the predictions are the same.

`conda` needs conda 24.7 or later on the PATH. `slurm` and `cluster` need root and Debian's slurmctld, slurmd,
slurm-client and munge. They run in namespaces of their own, with no network but loopback, and leave nothing behind.
"""

import argparse
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

SBATCH = "sbatch --parsable -c {threads} --mem {resources.mem_mb} -t {resources.runtime} -o logs/slurm-%j.out"
ROUTES = {
    "conda": ["--sdm", "conda", "--cores", "2"],
    "slurm": [
        *("--profile", "slurm", "--slurm-no-account"),
        # This SLURM has no accounting database, and nobody else to spare from polling.
        *("--slurm-status-command", "squeue", "--slurm-init-seconds-before-status-checks", "2"),
        *("--seconds-between-status-checks", "2", "--cores", "2"),
    ],
    "cluster": [
        *("--profile", "cluster", "--cluster-generic-submit-cmd", SBATCH),
        *("--cluster-generic-cancel-cmd", "scancel", "--seconds-between-status-checks", "2", "--cores", "2"),
    ],
}
SLURM_CONF = """\
ClusterName=check
SlurmctldHost={host}(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket={state}/munge.socket
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SlurmdParameters=config_overrides
ReturnToService=2
StateSaveLocation={state}/controller
SlurmdSpoolDir={state}/node
SlurmctldPidFile={state}/slurmctld.pid
SlurmdPidFile={state}/slurmd.pid
NodeName={host} NodeAddr=127.0.0.1 CPUs=2 RealMemory=16000
PartitionName=main Nodes=ALL Default=YES MaxTime=INFINITE State=UP
"""
NAMESPACES = ("unshare", "--net", "--mount", "--pid", "--fork", "--mount-proc", "--kill-child")


def run_demo(out: Path, arguments: list[str]) -> bytes:
    command = [sys.executable, "-m", "bloodmark", "demo", "--out", str(out), "--", *arguments]
    with out.with_suffix(".log").open("w") as log:
        if subprocess.run(command, stdout=log, stderr=log).returncode:
            sys.exit(f"The {out.name} run failed: see {log.name}")
    return (out / "predictions.tsv").read_bytes()


@contextmanager
def private_slurm(folder: Path) -> Iterator[None]:
    """Call it only inside NAMESPACES, where it covers /etc/slurm: job steps read their config nowhere else."""
    with ExitStack() as stack:
        state = stack.enter_context(tempfile.TemporaryDirectory())
        log = stack.enter_context((folder / "daemons.log").open("w"))
        # SLURM's name lookups fail unless there is an address other than 127.0.0.1.
        for command in (
            "ip link set lo up",
            "ip address add 127.0.0.2/8 dev lo",
            "mount -t tmpfs none /etc/slurm",
        ):
            subprocess.run(command.split(), check=True)
        host = socket.gethostname().partition(".")[0]
        Path("/etc/slurm/slurm.conf").write_text(SLURM_CONF.format(host=host, state=state))
        subprocess.run(["mungekey", "--create", f"--keyfile={state}/munge.key"], check=True)
        files = {"key-file": "key", "socket": "socket", "pid-file": "pid", "seed-file": "seed"}
        munged = [
            "munged",
            "--foreground",
            "--force",
            *(f"--{o}={state}/munge.{n}" for o, n in files.items()),
        ]
        for daemon in (munged, ["slurmctld", "-D"], ["slurmd", "-D"]):
            process = stack.enter_context(subprocess.Popen(daemon, stdout=log, stderr=log))
            stack.callback(process.terminate)
            time.sleep(1)
        subprocess.run(["srun", "true"], check=True, timeout=120)
        yield


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("routes", nargs="+", choices=ROUTES)
    parser.add_argument("--out", type=Path, required=True, help="a folder for the runs and their logs")
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    # The first process of a namespace has the id 1.
    if os.getpid() == 1 and os.environ.get("BLOODMARK_ISOLATED"):
        with private_slurm(options.out):
            compare(options.out, options.routes)
        return
    run_demo(options.out / "local", ["--cores", "2"])
    if "conda" in options.routes:
        compare(options.out, ["conda"])
    if queued := [route for route in options.routes if route != "conda"]:
        again = [sys.executable, __file__, *queued, "--out", str(options.out)]
        sys.exit(
            subprocess.run([*NAMESPACES, *again], env=os.environ | {"BLOODMARK_ISOLATED": "1"}).returncode
        )


def compare(folder: Path, routes: list[str]) -> None:
    expected = (folder / "local/predictions.tsv").read_bytes()
    for route in routes:
        if run_demo(folder / route, ROUTES[route]) != expected:
            sys.exit(f"{route}: the predictions differ from the local run's")
        print(f"{route}: all {len(expected.splitlines()) - 1} predictions equal the local run's", flush=True)


if __name__ == "__main__":
    main()
