"""What is measured, and the target that each measurement is held to."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum
from functools import partial
from pathlib import Path

from .engines import DARKPLACES, FTE, JIT, OURS, QUAKESPASM, RIVALS, Job

ROOT = Path(__file__).resolve().parents[2]
KERNELS = ROOT / "benches" / "kernels"
ROUNDS_A_FRAME = 16  # as in benches/kernels/rounds.qc
KERNEL_MAP = "b_bh10"  # the engines need a map, and this one holds nothing
BASIC_KERNELS = ("arithmetic", "calls", "vectors", "strings", "game", "builtins")
EIGHT_BOTS = {"deathmatch": 1, "saved1": 1, "scratch1": 255, "scratch2": 43690}

# Times the fastest other engine, in geometric mean over the basic kernels.
KERNEL_MEAN_TARGETS = dict(zip(OURS, (6.0, 1.5), strict=True))
# A row, the row that it is measured against, and how many times as long it may take.
CALL_TARGETS = (("link/across", "link/local", 1.2), ("link/hooked", "link/local", 1.2))
MEMORY_TARGET_MB = 64


class Quantity(Enum):
    """What a row measures. The value is its unit."""

    ROUND = "µs a round"
    FRAME = "µs a frame"
    START = "ms"
    MEMORY = "MB"


@dataclass(frozen=True)
class Row:
    name: str
    quantity: Quantity
    job: Callable[[int], Job]  # from a number of rounds or frames
    count: int
    engines: tuple[str, ...] = (*OURS, *RIVALS)
    target: float | None = None  # times the fastest other engine


def basic_kernel(file: str, number: int, rounds: int) -> Job:
    """These run all their rounds while the map loads."""
    return Job(KERNELS / file, KERNEL_MAP, 1, {"developer": 1, "temp1": number, "saved1": rounds})


def paced_kernel(file: str, number: int, rounds: int) -> Job:
    cvars = {"temp1": number, "saved1": rounds}
    return Job(KERNELS / file, KERNEL_MAP, rounds // ROUNDS_A_FRAME + 3, cvars, (KERNELS / "callee.dat",))


def kernel_rows() -> Iterator[Row]:
    for group, file, target in (("kernel", "progs.dat", 3), ("old", "old.dat", None), ("O3", "optimised.dat", None)):
        for number, name in enumerate(BASIC_KERNELS, 1):
            yield Row(f"{group}/{name}", Quantity.ROUND, partial(basic_kernel, file, number), 200, target=target)

    for name, file, number, rounds, rivals, target in (
        ("host/spawning", "styles.dat", 1, 80_000, (QUAKESPASM, DARKPLACES, FTE), None),
        ("host/searches", "styles.dat", 2, 16_000, (QUAKESPASM, DARKPLACES, FTE), None),
        ("host/text", "styles.dat", 3, 5_000, (DARKPLACES, FTE), None),
        ("c/integers", "integers.dat", 1, 5_000, (FTE,), None),
        ("c/pointers", "integers.dat", 2, 1_000, (FTE,), None),
        ("link/local", "linking.dat", 1, 5_000, (FTE,), None),
        ("link/across", "linking.dat", 2, 5_000, (FTE,), None),
        ("link/hooked", "linking.dat", 3, 5_000, (FTE,), None),
        ("link/chain", "linking.dat", 4, 2_000, (FTE,), None),
        ("extern/call", "linking.dat", 5, 1_000, (FTE,), 10),
        ("extern/value", "linking.dat", 6, 1_000, (FTE,), 10),
        ("extern/set", "linking.dat", 7, 1_000, (FTE,), 10),
    ):
        yield Row(name, Quantity.ROUND, partial(paced_kernel, file, number), rounds, (*OURS, *rivals), target)


def game_rows(corpus: Path) -> Iterator[Row]:
    def bots(map_name: str) -> Callable[[int], Job]:
        return partial(Job, corpus / "frikbot-x.dat", map_name, cvars=EIGHT_BOTS, bots=8)

    idle = partial(Job, corpus / "id1.dat", "lq_e0m2", cvars={"coop": 1, "deathmatch": 0})
    yield Row("game/bots-lqdm11", Quantity.FRAME, bots("lqdm11"), 20_000, target=2.5)
    yield Row("game/bots-lqdm12", Quantity.FRAME, bots("lqdm12"), 20_000, target=2.5)
    yield Row("game/idle", Quantity.FRAME, idle, 60_000, target=2)
    yield Row("game/start", Quantity.START, idle, 1, target=1)
    yield Row("memory/bots", Quantity.MEMORY, bots("lqdm11"), 20_000)
    yield Row("memory/bots-long", Quantity.MEMORY, bots("lqdm11"), 1_000_000, (JIT,))


def all_rows(corpus: Path) -> list[Row]:
    return [*kernel_rows(), *game_rows(corpus)]
