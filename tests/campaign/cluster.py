"""A real Slurm cluster of one node, with a network and processes of its own."""

import fcntl
import os
import shutil
import socket
import struct
import subprocess
import sys
import time
from pathlib import Path

DAEMONS = ("munged", "slurmctld", "slurmd")
UNSHARE = ("unshare", "--net", "--uts", "--pid", "--fork", "--kill-child", "--mount-proc")
SKIPPED = 77
SIOCSIFFLAGS, SIOCSIFADDR, IFF_UP = 0x8914, 0x8916, 1
CONFIGURATION = """
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket={folder}/munge
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4
PartitionName=cpu Nodes=localhost Default=YES State=UP
"""


def isolate():
    """Runs this script again where loopback is all the network, and no daemon outlives it."""
    os.environ["PATH"] += ":/usr/sbin"
    if os.getpid() != 1 or os.environ.get("TILECHECK_TEST_ISOLATED") is None:
        missing = [name for name in (*DAEMONS, "sbatch", "unshare") if not shutil.which(name)]
        if missing or subprocess.run([*UNSHARE, "true"], check=False).returncode != 0:
            print(f"This test needs {', '.join(missing) or 'root, to make namespaces'}")
            sys.exit(SKIPPED)
        os.environ["TILECHECK_TEST_ISOLATED"] = "1"
        os.execvp("unshare", [*UNSHARE, sys.executable, *sys.argv])
    socket.sethostname("localhost")
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
        # With 127.0.0.1 alone, getaddrinfo takes it that there is no IPv4.
        second = struct.pack("16sH2x4s16x", b"lo:1", socket.AF_INET, socket.inet_aton("127.0.0.2"))
        fcntl.ioctl(any_socket, SIOCSIFADDR, second)


def start(folder: Path):
    """Points Slurm's commands at a new cluster, and returns its daemons."""
    for name in list(os.environ):
        if name.startswith(("SLURM_", "SBATCH_", "SQUEUE_")):
            del os.environ[name]
    os.environ["SLURM_CONF"] = str(folder / "slurm.conf")
    (folder / "slurm.conf").write_text(CONFIGURATION.format(folder=folder))
    (folder / "key").write_bytes(os.urandom(128))
    (folder / "key").chmod(0o600)
    (folder / "spool").mkdir()
    log = folder / "daemons.log"

    def run(*words):
        with log.open("a") as output:
            return subprocess.Popen(words, stdout=output, stderr=output)

    def wait_until(condition):
        deadline = time.monotonic() + 100
        while not condition():
            if time.monotonic() > deadline or any(d.poll() is not None for d in daemons):
                raise RuntimeError("Slurm did not start:\n" + log.read_text())
            time.sleep(0.1)

    files = {"socket": "munge", "key-file": "key", "pid-file": "munge.pid", "seed-file": "seed"}
    daemons = [run("munged", "-F", "-f", *(f"--{k}={folder / v}" for k, v in files.items()))]
    wait_until((folder / "munge").exists)
    daemons += [run("slurmctld", "-D", "-c"), run("slurmd", "-D", "-N", "localhost")]
    wait_until(lambda: subprocess.getoutput("sinfo --noheader --format=%t") == "idle")
    return daemons
