"""Mark the good comments in a thread, answer its yes/no question, and turn a forum into entries."""

from answerpick.formats.threads import read_threads
from answerpick.posts import Comment, Thread
from answerpick.threads.harvesting import harvest
from answerpick.threads.labelling import Labelled, LabelledComment, evaluate, label
from answerpick.threads.learning import learn

__all__ = ["Comment", "Labelled", "LabelledComment", "Thread", "evaluate", "harvest", "label", "learn", "read_threads"]
