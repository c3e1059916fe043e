"""`harvest`: a forum's questions with their best comments, as entries."""

import hashlib
from collections.abc import Iterable

from answerpick.errors import InputError
from answerpick.posts import Thread, checked_records
from answerpick.progress import Progress, silent
from answerpick.records import Entry, FileName
from answerpick.sameness.grouping import groups
from answerpick.threads.labelling import label

_VAGUE_TITLE = 25


def harvest(
    threads: Iterable[Thread], *, model: FileName | None = None, threshold: float = 0.6, progress: Progress = silent
) -> list[Entry]:
    """An entry for each question with a comment that is accepted, labelled good, or good with chance `threshold`.

    Threads that ask the same thing become phrasings of one entry. Its metadata names them, and the comment.
    """
    if not 0 <= threshold <= 1:
        raise InputError(f"The threshold is a probability, such as 0.6, not {threshold}.")
    given = checked_records(threads, Thread, "threads")
    questions, best = [_phrasing(thread) for thread in given], {}
    for place, (thread, found) in enumerate(zip(given, label(given, model=model, progress=progress), strict=True)):
        offers = [
            ((comment.accepted, comment.label == "good", each.p_good), each.id, comment.text.strip())
            for comment, each in zip(thread.comments, found.comments, strict=True)
            if comment.text.strip()
            and (comment.accepted or comment.label == "good" or (not comment.label and each.p_good >= threshold))
        ]
        if offers:
            best[place] = max(offers, key=lambda offer: offer[0])
    # The whole question decides, since different questions share titles such as "Help please".
    merged = groups([thread.question for thread in given], progress=progress)
    alone = set(range(len(given))).difference(*merged)
    entries: dict[str, Entry] = {}
    for group in sorted([*merged, *([place] for place in alone)]):
        if answered := [place for place in group if place in best]:
            source = max(answered, key=lambda place: best[place][0])
            names = {
                place: given[place].id or hashlib.sha256(given[place].question.encode()).hexdigest()[:10]
                for place in group
            }
            id = f"thread-{names[group[0]]}"
            if id in entries:
                raise InputError(f'Two different threads have the id "{names[group[0]]}". Give each its own.')
            sources = {
                "threads": " ".join(dict.fromkeys(names.values())),
                "thread": names[source],
                "comment": best[source][1],
            }
            entries[id] = Entry(id, [questions[place] for place in group], best[source][2], sources)
    return list(entries.values())


def _phrasing(thread: Thread) -> str:
    """The title, if it can stand alone."""
    title = thread.title.strip()
    return title if len(title.encode()) >= _VAGUE_TITLE else " ".join(thread.question.split())[:500]
