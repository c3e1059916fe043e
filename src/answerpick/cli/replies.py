from pathlib import Path
from typing import Annotated

from typer import Argument

from answerpick.cli import jobs, options, sources
from answerpick.cli.output import Bars, brief, say, say_json

app = jobs.group("Suggest the next message in a conversation.")
_Conversations = Annotated[
    Path, Argument(metavar="FILE", help="Conversations: JSON Lines with messages, or the Ubuntu Dialogue Corpus.")
]


@app.command()
def suggest(
    bank: Annotated[str, Argument(metavar="BANK", help="Approved replies: a knowledge base, or a file of entries.")],
    file: _Conversations,
    top: jobs.Top = 3,
    where: options.Where = None,
    model: jobs.Model = None,
    question_column: options.QuestionColumns = None,
    answer_column: options.AnswerColumn = None,
    id_column: options.IdColumn = None,
    as_json: options.Json = False,
) -> None:
    """Suggest replies from a bank for each conversation."""
    from answerpick import replies
    from answerpick.replies.judge import Judge

    chosen, columns = options.pairs_of("--where", where), options.columns(question_column, answer_column, id_column)
    conversations = list(replies.read_conversations(file))
    encoder = Judge.load(model).encoder_name if model and options.names_entries(bank) else None
    with Bars() as bars, sources.open_source(bank, encoder, columns, bars) as kb:
        for conversation in conversations:
            found = replies.suggest(kb, conversation.messages, top=top, where=chosen, model=model)
            if as_json:
                say_json({"suggestions": [each.to_dict() for each in found]})
                continue
            say(f"> {brief(conversation.messages[-1].content, 100)}")
            say("\n".join(f"  {each.confidence:4.0%}  {each.id}: {each.text}" for each in found) or "  No suggestion.")


@app.command()
def rank(file: _Conversations, model: jobs.Model = None, as_json: options.Json = False) -> None:
    """Score each conversation's own candidates."""
    from answerpick import replies
    from answerpick.replies.ranking import scored

    conversations = list(replies.read_conversations(file))
    with Bars() as bars:
        found = list(scored(conversations, model=model, progress=bars))
    for conversation, scores in zip(conversations, found, strict=True):
        if as_json:
            say_json({"scores": scores})
            continue
        say(f"> {brief(conversation.messages[-1].content, 100)}")
        for score, text in sorted(zip(scores, conversation.candidates, strict=True), key=lambda each: -each[0]):
            say(f"  {score:4.0%}  {brief(text, 100)}")


@app.command()
def learn(
    file: _Conversations,
    out: jobs.NewModel,
    signals: jobs.Signals = None,
    seed: jobs.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Learn from past conversations, and write the model if it is better. It keeps none of their text."""
    from answerpick import replies

    with Bars() as bars:
        learning = replies.learn(replies.read_conversations(file), out, signals=signals or (), seed=seed, progress=bars)
    jobs.show_learning(learning, as_json)


@app.command()
def evaluate(file: _Conversations, model: jobs.Model = None, as_json: options.Json = False) -> None:
    """Measure recall@k on conversations whose replies are known."""
    from answerpick import replies

    with Bars() as bars:
        metrics = replies.evaluate(replies.read_conversations(file), model=model, progress=bars)
    jobs.show_metrics(metrics, as_json)
