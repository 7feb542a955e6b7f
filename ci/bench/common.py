"""What the benchmarks share."""

import json
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any


class Tierbench:
    def __init__(self, program: Path, scratch: Path) -> None:
        self.program = program
        self.scratch = scratch

    def with_worker(self, wrapper: str) -> "Tierbench":
        """A copy whose worker runs under a shell command."""
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        worker = folder / "tierbench-worker"
        worker.write_text(f"#!/bin/sh\nexec {wrapper} {shlex.quote(str(self.program.with_name(worker.name)))}\n")
        worker.chmod(0o755)
        return Tierbench(Path(shutil.copy(self.program, folder)), self.scratch)

    def profile(self, text: str) -> Path:
        path = self.scratch / "bench.ini"
        path.write_text(text)
        return path

    def peak_rss_bytes(self, *arguments: str) -> int:
        """Runs a command, and gives the most memory that it or any child had."""
        with open(self.scratch / "log", "w+") as log:
            command = ["/usr/bin/time", "-f", "%M", "-o", self.scratch / "rss", self.program, *arguments]
            if subprocess.run([str(word) for word in command], stdout=subprocess.DEVNULL, stderr=log).returncode:
                log.seek(0)
                sys.exit(log.read())
        return int((self.scratch / "rss").read_text()) * 1024

    def rows(self, text: str, lookups: int) -> Any:
        """A profile's stream over its one table, as a numpy array."""
        import numpy

        csv = subprocess.check_output([self.program, "trace", "export", self.profile(text), f"--lookups={lookups}"])
        return numpy.fromstring(csv[csv.index(b"\n") + 1:].replace(b"\n", b","), dtype=numpy.int64, sep=",")[2::3]

    def run(self, text: str, collectors: str = "unprivileged") -> tuple[dict[str, Any], int]:
        """Gives the only cell of a one-trial run, and the peak memory."""
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        peak = self.peak_rss_bytes("run", str(self.profile(text)), "-o", str(folder), "--set",
                                   "run.trials=1", "--set", f"run.collectors={collectors}")
        return json.loads((folder / "summary.json").read_text())["cells"][0], peak


def verdict(text: str, met: bool) -> bool:
    print(f"{'ok    ' if met else 'MISSED'} {text}", flush=True)
    return met
