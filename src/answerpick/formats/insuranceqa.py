"""InsuranceQA V1 and V2 (Feng et al. 2015): tab-separated lines whose `idx_N` tokens resolve through `vocabulary`."""

from collections.abc import Iterator
from pathlib import Path

from answerpick.errors import InputError
from answerpick.formats import files
from answerpick.formats.rows import Collector
from answerpick.records import Example, Reading

# V2 is published both raw and tokenised. A folder is read as the first of these that it has.
_ANSWERS = ("*label2answer.raw.encoded", "*label2answer.token.encoded", "answers.label.token_idx")
_QUESTIONS = ("*question.anslabel.*.encoded", "question.*.token_idx.label", "question.*.label.token_idx.pool")
# By a line's number of fields, the positions of its question, right ids and pool: V1 train, V1 pools, V2.
_LAYOUTS = {2: (0, 1, None), 3: (1, 0, 2), 4: (1, 2, 3)}


def holds_answers(path: Path) -> bool:
    """Whether `path` is an answers file, or a folder with one."""
    return _answers_file(path) is not None


def holds_questions(path: Path) -> bool:
    """Whether `path` is named as a questions file."""
    return any(_is_named(path, pattern) for pattern in _QUESTIONS)


def sources(path: Path) -> tuple[Path, Path]:
    """The answers file and the vocabulary, given the first or its folder."""
    answers = _answers_file(path) or path
    return answers, _vocabulary_file(answers)


def read_entries(path: Path) -> Reading:
    """Every answer, as an entry with no phrasings."""
    answers, vocabulary = sources(path)
    words = _words(vocabulary)
    collector = Collector()
    for place, fields in _lines(answers):
        if len(fields) != 2:
            raise _damaged(f"{place} is not an id, a tab and tokens")
        collector.add(place, fields[0].strip(), [], _decode(fields[1], words, place), {})
    return collector.reading()


def read_examples(path: Path) -> list[Example]:
    """The questions of a file in any layout, with their right answers."""
    return [example for example, _ in _questions(path)]


def read_split(folder: Path, split: str) -> list[Example]:
    """The questions of "train", "valid" or "dev" in a folder; none if it lacks that split."""
    found = sorted(file for file in folder.iterdir() if holds_questions(file) and split in file.name.split("."))
    with files.named_in_errors(found[0] if found else folder):
        return read_examples(found[0]) if found else []


def read_pools(path: Path) -> list[tuple[Example, list[str]]]:
    """Each question with its pool of candidate ids, in the file's order. A V2 pool may hold no right answer."""
    with files.named_in_errors(path):
        pools = [(example, pool.split()) for example, pool in _questions(path)]
        if not any(pool for _, pool in pools):
            raise InputError("this file has no pools. Use one with .pool in its name.")
        return pools


def _questions(path: Path) -> Iterator[tuple[Example, str]]:
    lines = list(_lines(path))
    words = _words(_vocabulary_file(path))
    for place, fields in lines:
        if len(fields) not in _LAYOUTS or len(fields) != len(lines[0][1]):
            raise _damaged(f"{place} has {len(fields)} fields, which is not this layout's number")
        question, ids, pool = _LAYOUTS[len(fields)]
        yield Example(_decode(fields[question], words, place), fields[ids].split()), fields[pool] if pool else ""


def _is_named(path: Path, pattern: str) -> bool:
    return path.match(pattern) or path.match(pattern + ".gz")


def _answers_file(path: Path) -> Path | None:
    candidates = sorted(path.iterdir()) if path.is_dir() else [path]
    return next((file for pattern in _ANSWERS for file in candidates if _is_named(file, pattern)), None)


def _vocabulary_file(beside: Path) -> Path:
    beside.stat()
    for name in ("vocabulary", "vocabulary.gz"):
        if beside.with_name(name).is_file():
            return beside.with_name(name)
    raise InputError('InsuranceQA needs its "vocabulary" file in the same folder. Copy it there.')


def _words(vocabulary: Path) -> dict[str, str]:
    words = {}
    with files.named_in_errors(Path(vocabulary.name)):
        for place, fields in _lines(vocabulary):
            if len(fields) != 2:
                raise _damaged(f"{place} is not a token, a tab and a word")
            words[fields[0]] = fields[1]
    return words


def _lines(path: Path) -> Iterator[tuple[str, list[str]]]:
    for number, line in enumerate(files.read_text(path).split("\n"), 1):
        if line.strip():
            yield f"line {number}", line.rstrip("\r").split("\t")


def _decode(tokens: str, words: dict[str, str], place: str) -> str:
    try:
        return " ".join(map(words.__getitem__, tokens.split()))
    except KeyError as error:
        raise InputError(
            f"{place} has the token {error}, which the vocabulary lacks. Use this version's own."
        ) from None


def _damaged(cause: str) -> InputError:
    return InputError(f"{cause}. Download the file again.")
