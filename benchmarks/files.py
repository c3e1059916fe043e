"""How quickly files are read beside Python's csv module, and how quickly those past a limit are refused."""

import csv
import gc
import gzip
import random
import statistics
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from answerpick import formats
from answerpick.formats import limits
from answerpick.records import Columns
from benchmarks import harness

EXAMPLES = Path(__file__).parent.parent / "examples"
REPEATS = 5
TABLES = [  # The example whose words fill it, its encoding, and its rows.
    ("insurance-faq.csv", "utf-8", 10_000),
    ("insurance-faq.csv", "utf-8", 100_000),
    ("insurance-faq.csv", "cp1252", 100_000),
    ("insurance-faq-zh.csv", "gb18030", 100_000),
]
DUTCH = Columns(["Omschrijving melding"], "Antwoord of oplossing")
CAP = 10**9
# The whole command runs under the cap. One thread keeps NumPy from reserving address space for each core.
CAPPED = f"""
import os, resource, sys
os.environ["OPENBLAS_NUM_THREADS"] = "1"
resource.setrlimit(resource.RLIMIT_AS, ({CAP}, {CAP}))
from answerpick.cli import main
try:
    main()
finally:
    peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM")).split()[1]
    print(sum(os.times()[:2]), int(peak) * 1024 / 1e6)
"""


def write_table(path: Path, example: str, encoding: str, rows: int) -> None:
    """Rows as long as the example's, of its words in a random order. Each answer has a sign outside ASCII."""
    entries = formats.read_entries(EXAMPLES / example).entries
    split, joint = (list, "") if "zh" in example else (str.split, " ")
    words, chance = [word for entry in entries for word in split(entry.answer)], random.Random(0)
    texts = [
        [joint.join(chance.choices(words, k=len(split(text)))) for text in (entry.questions[0], entry.answer)]
        for entry in chance.choices(entries, k=2_000)
    ]
    with path.open("w", encoding=encoding, newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "question", "answer", "product"])
        for number in range(rows):
            question, answer = chance.choice(texts)
            writer.writerow([number, question, f"{answer} €{number}", "home"])


def processor_seconds(work: Callable[[], object]) -> float:
    gc.collect()
    start = time.process_time()
    kept = work()
    seconds = time.process_time() - start
    del kept
    return seconds


def reading(folder: Path, example: str, encoding: str, rows: int) -> list[float]:
    write_table(path := folder / "faq.csv", example, encoding, rows)

    def parse() -> list[list[str]]:
        with path.open(encoding=encoding, newline="") as file:
            return list(csv.reader(file))

    if [entry.answer for entry in formats.read_entries(path).entries] != [row[2].strip() for row in parse()[1:]]:
        sys.exit(f"The {encoding} table was misread.")
    read = partial(formats.read_entries, path)
    pairs = [(processor_seconds(parse), processor_seconds(read)) for _ in range(REPEATS)]
    return [path.stat().st_size / 1e6, *map(statistics.median, zip(*pairs, strict=True))]


def repeated(path: Path, start: bytes, piece: bytes, times: int) -> None:
    with gzip.open(path, "wb", compresslevel=1) if path.suffix == ".gz" else path.open("wb") as file:
        file.write(start)
        for done in range(0, times, step := max(1, 2**20 // len(piece))):
            file.write(piece * min(step, times - done))


def sparse(path: Path) -> None:
    with path.open("wb") as file:
        file.truncate(limits.MAX_BYTES + 1)


def far_cell(path: Path) -> None:
    formats.write_table(path, [["question", "answer"], ["Why?", "So."]])
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, part in parts.items():
            archive.writestr(name, part.replace(b'r="B2"', b'r="XFD1048576"'))


ROWS = limits.MAX_ROWS + 1
PAST_A_LIMIT: dict[str, Callable[[Path], None]] = {
    "size.csv": sparse,
    "unpacked.csv.gz": partial(repeated, start=b"q,a\n", piece=b"x", times=limits.MAX_BYTES),
    "rows.csv": partial(repeated, start=b"q,a\n", piece=b"Why?," + b"So. " * 30 + b"\n", times=ROWS),
    "cells.csv": partial(repeated, start=b"q,a\n", piece=b"," * 999 + b"\n", times=limits.MAX_CELLS // 900),
    "cell.csv": partial(repeated, start=b"q,a\nWhy?,", piece=b"So. ", times=limits.MAX_BYTES // 5),
    "rows.jsonl": partial(repeated, start=b"", piece=b'{"q": "Why?", "a": "So."}\n', times=ROWS),
    "nesting.json": partial(repeated, start=b"", piece=b"[", times=10**6),
    "nesting.yml": partial(repeated, start=b"", piece=b"[", times=10**6),
    "nesting.html": partial(repeated, start=b"", piece=b"<div>", times=10**6),
    "lines.md": partial(repeated, start=b"", piece=b"## Why?\nSo.\n", times=ROWS),
    "cells.xlsx": far_cell,
}


def refusal(folder: Path, name: str) -> list[float]:
    PAST_A_LIMIT[name](path := folder / name)
    command = [sys.executable, "-c", CAPPED, "import", folder / "new.kb", path, "--dry-run"]
    done = subprocess.run(command, capture_output=True, text=True)
    path.unlink()
    if done.returncode != 2 or "limit" not in done.stderr:
        sys.exit(f"{name} was not refused for a limit: {done.stderr[-500:]}")
    return [float(figure) for figure in done.stdout.split()]


def real_files(folder: Path) -> list[list[object]]:
    groups = [[path] for path in sorted(folder.glob("*")) if path.suffix != ".yml"] + [sorted(folder.glob("*.yml"))]
    return [
        [path.name, len(found.entries), found.merged, len(found.skipped)]
        for group in filter(None, groups)
        for path, found in formats.read_files(group, DUTCH if "-nl-" in group[0].name else Columns()).items()
    ]


def main() -> None:
    arguments = harness.options(__doc__, minutes=5).parse_args()
    run = harness.Run("files", arguments)
    real = run.step("real", partial(real_files, arguments.data / "faq-files"))
    harness.show("Files as people and vendors saved them", [["File", "Entries", "Merged", "Skipped"], *real])
    with tempfile.TemporaryDirectory() as name:
        rows: list[list[object]] = [["Encoding", "Rows", "MB", "csv, s", "answerpick, s", "Ratio"]]
        for example, encoding, count in TABLES:
            size, peer, ours = run.step(f"{encoding} {count}", partial(reading, Path(name), example, encoding, count))
            rows.append([encoding, f"{count:,}", size, f"{peer:.3f}", f"{ours:.3f}", ours / peer])
        harness.show(f"Reading a table: processor time, medians of {REPEATS} alternating repeats", rows)
        if sys.platform == "linux":
            refused = [[file, *run.step(file, partial(refusal, Path(name), file))] for file in PAST_A_LIMIT]
            harness.show("Refusals by the command, in 1 GB of address space", [["Past", "CPU, s", "Peak MB"], *refused])


if __name__ == "__main__":
    main()
