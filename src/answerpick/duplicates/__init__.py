"""Find the questions that ask the same thing."""

from answerpick.duplicates.comparing import Comparison, compare, evaluate
from answerpick.duplicates.finding import Match, find
from answerpick.duplicates.learning import learn
from answerpick.formats.pairs import read_pairs
from answerpick.posts import Pair
from answerpick.sameness.grouping import groups

__all__ = ["Comparison", "Match", "Pair", "compare", "evaluate", "find", "groups", "learn", "read_pairs"]
