"""Closed lists of words that carry grammar rather than topic."""

ENGLISH_FUNCTION_WORDS = frozenset(
    """
    a about am an and any are as at be been being but by can could d did do does for from had has have he hello her hi
    him his how i if in into is it its just ll m may me might my of on or our please re s shall she should so some than
    thanks that the their them then there these they this those to us ve was we were what when where which who why will
    with would you your
    """.split()  # noqa: SIM905
)
FUNCTION_WORDS = ENGLISH_FUNCTION_WORDS | frozenset(
    "的了吗呢啊呀吧嘛是在我你您他她它们这那个么什怎如何哪请和与或也都就还有要可以能"
)

NEGATIONS = frozenset(["no", "not", "never", "without", "none", "nor", "neither", *"不没无未非"])

# Common in English and rare in other languages that use its alphabet.
ONLY_ENGLISH = frozenset(
    """
    about and any are be by can does from has have how if it my not our should that the there they this what when where
    which who why with would you your
    """.split()  # noqa: SIM905
)
