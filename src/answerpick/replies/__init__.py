"""Suggest the next message in a conversation."""

from answerpick.formats.conversations import read_conversations
from answerpick.posts import Conversation, Message
from answerpick.replies.learning import learn
from answerpick.replies.ranking import evaluate, rank
from answerpick.replies.suggesting import Suggestion, suggest

__all__ = ["Conversation", "Message", "Suggestion", "evaluate", "learn", "rank", "read_conversations", "suggest"]
