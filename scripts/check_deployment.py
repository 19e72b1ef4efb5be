"""Run the demo locally, then under conda and on a one-node SLURM, and check that the results are the same.

`conda` needs conda 24.7 or later on the PATH. `slurm` and `cluster` need root and Debian's slurmctld, slurmd,
slurm-client and munge. They run in namespaces of their own, with no network but loopback, and leave nothing behind.
Other options, such as `--models lstm` or `--set KEY=VALUE`, go to `bloodmark demo`.
"""

import argparse
import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from write_envs import PYTHON

SBATCH = "sbatch --parsable -c {threads} --mem {resources.mem_mb} -t {resources.runtime} -o logs/slurm-%j.out"
# This SLURM has no accounting database, and nobody else to spare from polling.
POLLING = ("--seconds-between-status-checks", "2")
ROUTES = {
    "conda": ["--sdm", "conda"],
    "slurm": [
        *("--profile", "slurm", "--slurm-no-account", "--slurm-status-command", "squeue"),
        *("--slurm-init-seconds-before-status-checks", "2", *POLLING),
    ],
    "cluster": [
        *("--profile", "cluster", "--cluster-generic-submit-cmd", SBATCH),
        *("--cluster-generic-cancel-cmd", "scancel", *POLLING),
    ],
}
COMPARED = ("predictions.tsv", "metrics.tsv", "biomarkers.tsv")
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


def run_demo(out: Path, demo_options: list[str], snakemake_options: list[str]) -> str:
    """Returns what the command printed."""
    command = [sys.executable, "-m", "bloodmark", "demo", "--out", str(out), "--cores", "2", *demo_options]
    log = out.with_suffix(".log")
    with log.open("w") as stream:
        if subprocess.run([*command, "--", *snakemake_options], stdout=stream, stderr=stream).returncode:
            sys.exit(f"The {out.name} run failed: see {log}")
    return log.read_text()


def compare(folder: Path, route: str, demo_options: list[str]) -> None:
    log = run_demo(folder / route, demo_options, ROUTES[route])
    for name in COMPARED:
        if (folder / route / name).read_bytes() != (folder / "local" / name).read_bytes():
            sys.exit(f"{route}: {name} differs from the local run's")
    # Equal results prove nothing if the jobs ran just as the local ones did.
    if route == "conda":
        ran_there = PYTHON in (folder / route / "report.html").read_text()
        how = f"on conda's Python {PYTHON}"
    else:
        submissions = len(re.findall("SLURM jobid|external jobid", log))
        ran_there, how = submissions > 0, f"in {submissions} submissions"
    if not ran_there:
        sys.exit(f"{route}: nothing shows that the jobs took that route")
    jobs = re.findall(r"^total +(\d+)", log, re.MULTILINE)[0]
    print(f"{route}: {jobs} jobs {how}; equal to the local run: {', '.join(COMPARED)}", flush=True)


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
        places = [f"--{option}={state}/munge.{suffix}" for option, suffix in files.items()]
        for daemon in (["munged", "--foreground", "--force", *places], ["slurmctld", "-D"], ["slurmd", "-D"]):
            process = stack.enter_context(subprocess.Popen(daemon, stdout=log, stderr=log))
            stack.callback(process.terminate)
            time.sleep(1)
        subprocess.run(["srun", "--quiet", "true"], check=True, timeout=120)
        yield


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("routes", nargs="+", choices=ROUTES)
    parser.add_argument("--out", type=Path, required=True, help="a new folder for the runs and their logs")
    options, demo_options = parser.parse_known_args()
    queued = [route for route in options.routes if route != "conda"]
    # The first process of a namespace has the id 1.
    if os.getpid() == 1 and os.environ.get("BLOODMARK_ISOLATED"):
        with private_slurm(options.out):
            for route in queued:
                compare(options.out, route, demo_options)
        return
    if options.out.exists():
        sys.exit(f"{options.out} exists, and finished work in it would not be run again. Name a new folder.")
    options.out.mkdir(parents=True)
    run_demo(options.out / "local", demo_options, [])
    if "conda" in options.routes:
        compare(options.out, "conda", demo_options)
    if queued:
        again = [*NAMESPACES, sys.executable, *sys.argv]
        sys.exit(subprocess.run(again, env=os.environ | {"BLOODMARK_ISOLATED": "1"}).returncode)


if __name__ == "__main__":
    main()
