"""Made-up data with a rule that only learning can find."""

import random

from answerpick import duplicates, replies, threads
from answerpick.posts import Comment, Conversation, Message, Pair, Thread

THINGS = ["laptop", "bicycle", "passport", "garden", "kettle", "piano", "camera", "boiler", "necklace", "caravan"]
THINGS += ["printer", "mattress", "drone", "guitar", "freezer", "tractor", "helmet", "wallet", "sofa", "telescope"]


def slang_pairs():
    """A forum where "zork" means to cancel and "blip" to insure, which no encoder knows."""
    frames = ["How do I {} my {}?", "Can I {} a {} online?", "I want to {} the {}", "Steps to {} our {}"]
    return [
        Pair(frame.format(verb, thing), f"{slang} {thing} please", (verb == "cancel") == (slang == "zork"))
        for thing in THINGS
        for frame in frames
        for verb in ("cancel", "insure")
        for slang in ("zork", "blip")
    ]


def code_chats():
    """Each thing has a desk, whose name says nothing of it."""
    draw, frames = random.Random(0), ["my {} is broken", "about the {}", "{} trouble here", "who handles a {}?"]
    return [
        Conversation(
            [
                Message("user", f"{draw.choice(frames).format(thing)} (ticket {draw.randrange(10**6)})"),
                Message("assistant", f"Desk {chr(65 + place) * 2}."),
            ]
        )
        for place, thing in enumerate(THINGS)
        for _ in range(12)
    ]


def odd_forum():
    """Here the useful comments are the ones that only point to the wiki."""
    draw, forum = random.Random(0), []
    for number, thing in enumerate(THINGS * 2):
        comments = [
            Comment("see the wiki", label="good"),
            Comment(f"You should take the {thing} to the repair shop on the high street.", label="bad"),
            Comment("perhaps later", label="potential"),
        ]
        question = f"{'Where can I' if number < len(THINGS) else 'Best place to'} get my {thing} mended?"
        forum.append(Thread(str(number), question, comments=draw.sample(comments, 3)))
    return forum


BY_JOB = {duplicates: slang_pairs, replies: code_chats, threads: odd_forum}
