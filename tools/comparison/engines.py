"""How each engine is made to run a job headless, at full speed, for a fixed number of frames."""

import shutil
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

TICK = "0.05"
PLAYER_SLOTS = "8"
FINISHED = "all_frames_ran"

JIT = "multiprogs"
INTERPRETER = "interpreter"
QUAKESPASM = "QuakeSpasm"
DARKPLACES = "DarkPlaces"
FTE = "FTE"
OURS = (JIT, INTERPRETER)
RIVALS = (QUAKESPASM, DARKPLACES, FTE)


@dataclass(frozen=True)
class Job:
    """One run of a game. It ends after `frames`, or sooner if the game quits."""

    progs: Path
    map: str
    frames: int
    cvars: Mapping[str, int] = field(default_factory=dict)
    addons: tuple[Path, ...] = ()  # files that the game loads by itself
    bots: int = 0  # how many should announce themselves


@dataclass(frozen=True)
class Command:
    """A process to start, and what it prints if it gets through all its frames."""

    arguments: list[str]
    folder: Path
    environment: Mapping[str, str] = field(default_factory=dict)
    end_mark: str = FINISHED


class Engine(ABC):
    """A program that runs jobs, in a Quake folder of its own."""

    game_name = "id1"
    prints_broadcasts = True

    def __init__(self, name: str, program: Path, scratch: Path, shared: Path) -> None:
        self.name = name
        self.program = str(program.resolve())
        self.base = scratch / name
        self.game = self.base / self.game_name
        shutil.copytree(shared / "client", self.game, copy_function=shutil.copyfile)
        shutil.copytree(shared / "maps", self.game / "maps", copy_function=shutil.copyfile)

    def prepare(self, job: Job) -> Command:
        """Puts the job's files in place and returns the command that runs it."""
        shutil.copyfile(job.progs, self.game / "progs.dat")
        for addon in job.addons:
            shutil.copyfile(addon, self.game / addon.name)
        return self.command(job)

    @abstractmethod
    def command(self, job: Job) -> Command: ...

    def write_script(self, name: str, settings: list[str], job: Job, set_command: str = "") -> None:
        """Writes the console script that the engine runs as it starts. One `wait` is one frame."""
        digits = [int(digit) for digit in reversed(str(job.frames))]
        lines = [*settings, *(f"{set_command}{cvar} {value}" for cvar, value in job.cvars.items())]
        lines.append("alias frames0 wait")
        for power in range(1, len(digits)):
            lines.append(f'alias frames{power} "{";".join([f"frames{power - 1}"] * 10)}"')
        lines.append(f"map {job.map}")
        for power, digit in enumerate(digits):
            lines += [f"frames{power}"] * digit
        lines += [f"echo {FINISHED}", "quit"]
        (self.game / name).write_text("\n".join(lines) + "\n")

    def preload(self, source: str) -> dict[str, str]:
        """Returns the environment that replaces the engine's clock with the one in `source`."""
        library = self.base / "clock.so"
        if not library.exists():
            source_path = Path(__file__).with_name(source)
            subprocess.run(["cc", "-O2", "-shared", "-fPIC", "-o", library, source_path], check=True)
        return {"LD_PRELOAD": str(library)}


class Multiprogs(Engine):
    def command(self, job: Job) -> Command:
        arguments = [self.program, "run", str(self.game / "progs.dat"), "--map", job.map]
        arguments += ["--frames", str(job.frames), "--tick", TICK, "--players", PLAYER_SLOTS]
        if self.name == INTERPRETER:
            arguments += ["--engine", "interp"]
        for cvar, value in job.cvars.items():
            arguments += ["--set", f"{cvar}={value}"]
        # Its exit status tells whether it finished.
        return Command(arguments, self.base, end_mark="")


class QuakeSpasm(Engine):
    # The user's own ~/.quakespasm/id1 would take precedence over ours.
    game_name = "comparison"
    prints_broadcasts = False

    def command(self, job: Job) -> Command:
        self.write_script("autoexec.cfg", ["sys_ticrate 0", "host_maxfps 1000", f"host_framerate {TICK}"], job)
        arguments = [self.program, "-dedicated", PLAYER_SLOTS, "-basedir", str(self.base), "-game", self.game_name]
        return Command(arguments, self.base, self.preload("quakespasm_clock.c"))


class DarkPlaces(Engine):
    def command(self, job: Job) -> Command:
        settings = ["sv_public 0", "net_address_ipv6 ::1", f"maxplayers {PLAYER_SLOTS}"]
        settings += ["sys_usenoclockbutbenchmark 1", f"sys_ticrate {TICK}"]
        self.write_script("quake.rc", settings, job)
        return Command([self.program, "-nohome", "-ip", "127.0.0.1", "-basedir", str(self.base)], self.base)


class Fte(Engine):
    def command(self, job: Job) -> Command:
        settings = [f"set sv_mintic {TICK}", f"set sv_maxtic {TICK}", f"set sv_playerslots {PLAYER_SLOTS}"]
        self.write_script("server.cfg", settings, job, "set ")
        arguments = [
            self.program,
            "-nohome",
            "-noupdate",
            "-noplugins",
            "-nostdin",
            "-quake",
            "-basedir",
            str(self.base),
        ]
        for cvar in ("net_enabled", "sv_public", "pr_enable_uriget"):
            arguments += ["+set", cvar, "0"]
        return Command(arguments, self.base, self.preload("fte_clock.c"))


KINDS: Mapping[str, type[Engine]] = {
    JIT: Multiprogs,
    INTERPRETER: Multiprogs,
    QUAKESPASM: QuakeSpasm,
    DARKPLACES: DarkPlaces,
    FTE: Fte,
}
