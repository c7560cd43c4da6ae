"""Builds each case into the files of a whole game. tests/fixtures/verdicts/README.md describes the sources."""

import gzip
import re
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from .files import Files, model, pak, sound, sprite, unpak, with_entities

ROOT = Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "tests/fixtures/verdicts"
ARCHIVE = FIXTURES / "games.pak.gz"
ROOM = ROOT / "tests/fixtures/world/rules/room.bsp"
# Folders of the archive that are not cases.
COMMON, SOURCES = "_common", "_sources"
# QuakeSpasm reads no larger pak.
FILES_IN_PAK = 2048


def repeated(text: str) -> Iterator[str]:
    for line in text.splitlines():
        if repeat := re.fullmatch(r"(.*) // (\d+) times", line):
            yield from (repeat[1].replace("@", str(index)) for index in range(int(repeat[2])))
        else:
            yield line


def compile_game(compiler: Path, name: str, source: str) -> bytes:
    def is_replaced(line: str) -> bool:
        definition = re.match(r"void\(\) \w+ = ", line)
        return definition is not None and f"\n{definition[0]}" in f"\n{source}"

    base = [line for line in (FIXTURES / "base.qh").read_text().splitlines() if not is_replaced(line)]
    texts = {header: (ROOT / "progs/include" / header).read_text() for header in ("system.qh", "builtins.qh")}
    texts |= {"base.qc": "\n".join(base), "case.qc": source}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for file, text in {**texts, "progs.src": "\n".join(["progs.dat", *texts])}.items():
            (folder / file).write_text(text + "\n")
        run = subprocess.run([compiler, "-DBASE_GAME"], cwd=folder, capture_output=True, text=True, check=False)
        if not (folder / "progs.dat").exists():
            raise SystemExit(f"{name} does not compile:\n{run.stdout}")
        return (folder / "progs.dat").read_bytes()


def build_case(compiler: Path, name: str, text: str) -> Files:
    lines = list(repeated(text))

    def listed(key: str) -> list[str]:
        return [line.removeprefix(f"// {key}: ") for line in lines if line.startswith(f"// {key}: ")]

    files = {"progs.dat": compile_game(compiler, name, "\n".join(lines))}
    if entities := listed("entities"):
        world = '{ "classname" "worldspawn" }'
        files["maps/room.bsp"] = with_entities(ROOM.read_bytes(), "\n".join([world, *entities, ""]))
    if packed := listed("packed"):
        assert len(packed) <= FILES_IN_PAK, name
        files["pak1.pak"] = pak(dict.fromkeys(packed, sprite()))
    return files


def common_files() -> Files:
    return {
        # Ironwail takes no folder without this.
        "pak0.pak": pak({"progs/player.mdl": model()}),
        "maps/room.bsp": ROOM.read_bytes(),
        "maps/next.bsp": ROOM.read_bytes(),
        "progs/a.mdl": model(),
        "progs/version5.mdl": model(version=5),
        "progs/dot.spr": sprite(),
        "sound/beep.wav": sound(),
    }


def build(compiler: Path) -> None:
    """Writes the archive. It holds the sources too, so that a test can tell that it is current."""
    sources = sorted(FIXTURES.glob("*.q[ch]"))
    folders = {COMMON: common_files(), SOURCES: {source.name: source.read_bytes() for source in sources}}
    for source in sources:
        _, *parts = re.split(r"^// == (\S+)\n", source.read_text(), flags=re.MULTILINE)
        for name, text in zip(parts[::2], parts[1::2], strict=True):
            assert name not in folders, name
            folders[name] = build_case(compiler, name, text)
    files = {f"{folder}/{name}": data for folder, files in folders.items() for name, data in files.items()}
    ARCHIVE.write_bytes(gzip.compress(pak(files), mtime=0))


def games() -> dict[str, Files]:
    """Returns all the files of each case."""
    folders: dict[str, Files] = {}
    for path, data in unpak(gzip.decompress(ARCHIVE.read_bytes())).items():
        folder, name = path.split("/", 1)
        folders.setdefault(folder, {})[name] = data
    return {name: folders[COMMON] | files for name, files in folders.items() if name not in (COMMON, SOURCES)}


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
