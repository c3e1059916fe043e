"""What a comment's words and its place in the thread say of it. The labeller and the CRF baseline both read these."""

import math
import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from answerpick.candidates import Floats
from answerpick.matching.wording import MOST_CHARACTERS, Wording
from answerpick.posts import Thread

_MARKS = {
    name: re.compile(pattern).search
    for name, pattern in {
        "asks": r"[?？]",
        "ends_asking": r"[?？]\W*$",
        "link": r"http|www\.|\.com\b",
        "contact": r"\d{6}|\d{3}[ -]\d{4}|\w@\w",
        "digits": r"\d",
        "thanks": r"thank|\bthx|\bthnx|\btnx|appreciate|谢",
        "laughs": r"\blo+l|haha|hehe|lmao|[:;]-?[()dp](?!\w)|哈哈|呵呵",
        "greets": r"good luck|best of luck|congrat|welcome|cheers|\b(?:hi|hello|hey)\b|恭喜|加油|欢迎",
        "exclaims": r"[!！]",
        "advises": r"\b(?:try|check|call|contact|visit|recommend|suggest|go to)\b"
        r"|\b(?:you|u) (?:can|should|need|have to|must)\b|建议|可以|需要|试试|联系",
        "hedges": r"not sure|n.?t know|no idea|\b(?:maybe|perhaps|might|guess|heard)\b|可能|也许|不清楚|不知道",
        "me_too": r"\b(?:me too|same (?:here|problem|question|issue)|any ?(?:one|body|updates?)|bump)\b|同问|顶",
        "opens_with_answer": r"^\W*(?:yes|yeah|yep|yup|no|nope)\b|^(?:是|可以|不)",
    }.items()
}
NAMES = (
    *_MARKS,
    *("length", "tiny", "telling", "capitals", "question_words", "previous_words"),
    *("by_asker", "first", "last", "position", "comments", "spoke_before", "spoke_last", "turns"),
    *("asker_follows", "thanked", "follows_asker", "asker_turns", "question_length", "question_asks", "yes_no"),
)
_THANKS = list(_MARKS).index("thanks")
_CAPITAL = re.compile(r"[a-z,] [A-Z]")
_YES_NO = re.compile(
    r"(?:^|[.?!,:\n]\s*)(?:is|are|am|was|were|do|does|did|can|could|will|would|should|has|have|may|must)(?:n.t)? "
    r"(?!any|some|you (?:please|tell|help|recommend|suggest|know))[^.?!\n]{0,300}\?|\bis it (?:possible|true)\b"
    r"|吗|是否|(.)不\1"
)
_OPEN = re.compile(r"(?:^|[.?!,:\n]\s*)(?:how|what|when|where|which|who|why)\b|怎么|如何|哪|多少")


def is_yes_no(thread: Thread) -> bool:
    """As the thread says, or else whether the first thing that it asks takes a yes or a no."""
    if thread.yes_no is not None:
        return thread.yes_no
    question = thread.question[:MOST_CHARACTERS].lower()
    closed, open_ = _YES_NO.search(question), _OPEN.search(question)
    return closed is not None and (open_ is None or closed.start() < open_.start())


def taught(thread: Thread, otherwise: Sequence[str]) -> list[str | None]:
    """Each comment's label. Where a thread has only an accepted comment, that is good, and the rest as `otherwise`."""
    comments = thread.comments
    if any(comment.label for comment in comments) or not any(comment.accepted for comment in comments):
        return [comment.label for comment in comments]
    return ["good" if comment.accepted else label for comment, label in zip(comments, otherwise, strict=True)]


def marks(thread: Thread, question: Wording, comments: Sequence[Wording]) -> Floats:
    """(comments, NAMES), in time that grows in step with the thread."""
    texts = [comment.text[:MOST_CHARACTERS] for comment in thread.comments]
    found = [[bool(search(text)) for search in _MARKS.values()] for text in map(str.lower, texts)]
    authors = [comment.author for comment in thread.comments]
    asker = [bool(author) and author == thread.author for author in authors] + [False, False]
    # With no authors, short thanks are most likely the asker's.
    thanks = [
        each[_THANKS] and (asker[place] if thread.author else len(texts[place]) < 80)
        for place, each in enumerate(found)
    ] + [False, False]
    turns, heard, rows = Counter(filter(None, authors)), set(), []
    whole = (
        sum(asker) / max(len(texts), 1),
        math.log1p(len(question.words)) / 4,
        "?" in thread.question,
        is_yes_no(thread),
    )
    for place, (text, words, author) in enumerate(zip(texts, comments, authors, strict=True)):
        rows.append(
            (
                *found[place],
                *(math.log1p(len(words.words)) / 4, len(words.words) < 4, math.log1p(words.total) / 3),
                math.log1p(len(_CAPITAL.findall(text))) / 2,
                words.shared(question) / (question.total + 1),
                words.shared(comments[place - 1]) / (words.total + 1) if place else 0,
                *(asker[place], place == 0, place == len(texts) - 1),
                *(math.log1p(min(place, 60)) / 3, math.log(min(len(texts), 60)) / 3),
                *(author in heard, bool(place and author) and author == authors[place - 1]),
                math.log(min(turns[author], 10) or 1),
                *(
                    asker[place + 1],
                    not asker[place] and (thanks[place + 1] or thanks[place + 2] / 2),
                    asker[place - 1],
                ),
                *whole,
            )
        )
        heard.update([author] if author else [])
    return np.array(rows, np.float32).reshape(len(texts), len(NAMES))
