"""Runs rows on engines, and takes CPU time, peak memory and checksums."""

import os
import re
import signal
import subprocess
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

from .engines import Engine, Job
from .workloads import Quantity, Row

TIME_LIMIT_SECONDS = 600
POLL_SECONDS = 0.005
START_UP_RUNS = 3  # for each repeat: these runs are short, and noisy
# DarkPlaces can print a line of its own between the two words.
CHECKSUM = re.compile(r"checksum (?:.*\n)??(\d+)\n")
PEAK_MEMORY = re.compile(r"VmHWM:\s*(\d+) kB")


class RunFailed(Exception):
    """An engine did not get through a job."""


class RunawayLimit(RunFailed):
    """A round is longer than the engine lets any call run."""


@dataclass(frozen=True)
class Run:
    cpu_seconds: float  # user and system, of all threads
    peak_megabytes: float
    output: str


@dataclass
class Result:
    """One row's figures, by engine."""

    row: Row
    values: dict[str, float] = field(default_factory=dict)
    checksums: dict[str, int] = field(default_factory=dict)
    failures: dict[str, RunFailed] = field(default_factory=dict)

    def checksums_agree(self) -> bool:
        return len(set(self.checksums.values())) <= 1

    def is_sound(self) -> bool:
        return self.checksums_agree() and all(isinstance(why, RunawayLimit) for why in self.failures.values())


def wait_for(process: subprocess.Popen[bytes]) -> tuple[float, float]:
    """Returns the CPU seconds and the peak megabytes of a process, once it ends."""
    # The peak that wait4 reports includes this interpreter's memory, from before the exec.
    status_file = Path(f"/proc/{process.pid}/status")
    deadline = time.monotonic() + TIME_LIMIT_SECONDS
    peak = 0.0
    while True:
        if found := PEAK_MEMORY.search(status_file.read_text()):
            peak = int(found[1]) / 1024
        ended, status, usage = os.wait4(process.pid, os.WNOHANG)
        if ended:
            process.returncode = os.waitstatus_to_exitcode(status)
            return usage.ru_utime + usage.ru_stime, peak
        if time.monotonic() > deadline:
            os.kill(process.pid, signal.SIGKILL)
        time.sleep(POLL_SECONDS)


def run(engine: Engine, job: Job, quantity: Quantity) -> Run:
    command = engine.prepare(job)
    environment = {"HOME": str(command.folder), **command.environment}
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(
            command.arguments, cwd=command.folder, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log
        )
        try:
            cpu_seconds, peak = wait_for(process)
        finally:
            process.kill()
        log.seek(0)
        output = log.read().decode("latin-1")

    # QuakeSpasm ends with an error after a basic kernel's checksum, for want of a player model.
    if quantity is Quantity.ROUND:
        finished = CHECKSUM.search(output) is not None
    else:
        finished = process.returncode == 0 and command.end_mark in output
    if not finished and "runaway loop error" in output:
        raise RunawayLimit("a round is over its runaway limit")
    if not finished:
        raise RunFailed(f"exit status {process.returncode}, after {output[-300:]!a}")
    # An empty server would pass for a very fast one.
    if job.frames and engine.prints_broadcasts and (joined := output.count("entered the game")) < job.bots:
        raise RunFailed(f"{joined} of {job.bots} bots joined")
    return Run(cpu_seconds, peak, output)


def best_time(engine: Engine, row: Row, count: int, repeats: int) -> Run:
    runs = (run(engine, row.job(count), row.quantity) for _ in range(repeats))
    return min(runs, key=lambda each: each.cpu_seconds)


def measure_engine(result: Result, engine: Engine, count: int, repeats: int) -> float:
    row = result.row
    if row.quantity is Quantity.MEMORY:
        return run(engine, row.job(count), row.quantity).peak_megabytes

    # One run more than is needed, since FTE spends its first on making a certificate.
    start_up = best_time(engine, row, 1 if row.quantity is Quantity.START else 0, START_UP_RUNS * repeats + 1)
    if row.quantity is Quantity.START:
        return start_up.cpu_seconds * 1e3

    whole = best_time(engine, row, count, repeats)
    if found := CHECKSUM.search(whole.output):
        result.checksums[engine.name] = int(found[1])
    if whole.cpu_seconds <= start_up.cpu_seconds:
        raise RunFailed("too quick to tell from its start-up")
    return (whole.cpu_seconds - start_up.cpu_seconds) / count * 1e6


def measure(row: Row, engines: list[Engine], scale: float, repeats: int) -> Result:
    result = Result(row)
    count = max(1, round(row.count * scale))
    for engine in engines:
        if engine.name in row.engines:
            try:
                result.values[engine.name] = measure_engine(result, engine, count, repeats)
            except RunFailed as failure:
                result.failures[engine.name] = failure
    return result
