"""Plays a game for 20 frames on a real engine, in a namespace without a network, and tells how it ended."""

import os
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from .cases import write_files
from .files import Files


@dataclass(frozen=True)
class Family:
    """How to start an engine, and how it words a fatal error."""

    script: str
    settings: str
    options: str
    # The first of these that matches holds the message.
    errors: tuple[str, ...]
    clock: str | None = None


QUAKESPASM = Family(
    "autoexec.cfg",
    "sys_ticrate 0; host_maxfps 1000; host_framerate 0.05",
    "-dedicated 8",
    (
        r"SERVER ERROR in .*\n(.*)",
        r"<NO FUNCTION>\n(.+)[\s\S]*Host_Error: Program error",
        r"(.+)\n+Host_Error: Program error",
        r"Host_(?:Error|EndGame): (.*)",
        r"QUAKE ERROR: (.*)",
    ),
)
FAMILIES = {
    **dict.fromkeys(["quakespasm", "quakespasm-0.96", "ironwail", "vkquake", "qss"], QUAKESPASM),
    "darkplaces": Family(
        "quake.rc",
        "sv_public 0; net_address_ipv6 ::1; maxplayers 8; sys_usenoclockbutbenchmark 1; sys_ticrate 0.05",
        "-nohome -ip 127.0.0.1",
        (r"Host_Error: .*Program error in function .*\n(.*)", r"Host_Error: (.*)", r"Quake Error: (.*)"),
    ),
    "fte": Family(
        "server.cfg",
        "set sv_mintic 0.05; set sv_maxtic 0.05; set sv_playerslots 8",
        "-quake -nohome -noupdate -noplugins -nostdin +set net_enabled 0 +set sv_public 0 +set pr_enable_uriget 0",
        (r"SV_Error: \s*(.*)", r"Fatal error: (.*)"),
        "fte_clock.c",
    ),
}
# What base.qh prints.
SURVIVED, DIFFERS = "> survived", "another result"


class Engine:
    def __init__(self, target: str, program: Path, shared: Path, scratch: Path) -> None:
        self.family, self.program, self.scratch = FAMILIES[target], program.absolute(), scratch
        self.environment: list[str] = []
        if self.family.clock:
            source, library = Path(__file__).parents[1] / "comparison" / self.family.clock, scratch / "clock.so"
            subprocess.run(["cc", "-shared", "-fPIC", "-o", library, source], check=True)
            self.environment.append(f"LD_PRELOAD={library}")
        script = [self.family.settings, "deathmatch 1", "map room", *["wait"] * 20, "quit", ""]
        self.files = {name: (shared / "client" / name).read_bytes() for name in ("gfx.wad", "gfx/pop.lmp")}
        self.files[self.family.script] = "\n".join(script).encode()

    def output(self, game: Files) -> str:
        with tempfile.TemporaryDirectory(dir=self.scratch) as base:
            write_files(Path(base, "id1"), self.files | game)
            isolated = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec timeout -s KILL 60 env "$@"', "sh"]
            run = subprocess.run(
                [*isolated, *self.environment, self.program, "-basedir", base, *self.family.options.split()],
                cwd=base,
                env={**os.environ, "HOME": base},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                check=False,
            )
        return re.sub(r"\x1b\[[\d;]*m", "", run.stdout.decode("latin-1"))

    def play(self, game: Files) -> str:
        """Returns the outcome and then, after a tab, the engine's message if it gave one."""
        output = self.output(game)
        message = next((found[1] for error in self.family.errors if (found := re.search(error, output))), None)
        if DIFFERS in output:
            return "differs"
        if message is not None:
            return f"stops\t{message.strip()}"
        return "plays" if SURVIVED in output else "stops"
