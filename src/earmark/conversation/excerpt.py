"""Making the bounded excerpt that a snapshot carries."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal

from msgspec.structs import replace

from earmark.conversation.facts import Changes
from earmark.conversation.select import has_all_users_words, keep_only, select
from earmark.conversation.sentences import ending_of, ends_in_question
from earmark.model.facts import Fact, File
from earmark.model.messages import Excerpt, Message

CHARACTERS = 30_000
"""More than a brief of the default size can hold."""
_LINE_CHARACTERS = 20
_MOST_FACTS = {"file": 200, "read": 20, "todo": 60, "answered": 30, "testrun": 1, "compacted": 1}
_MOST_OTHER_FACTS = 10


def make_excerpt(messages: Sequence[Message], changes: Changes) -> Excerpt:
    kept = [message for message in messages if message.role != "aside"]
    cut: Literal["", "replies", "prompts"] = ""
    if sum(_characters(message, "") + message.size for message in kept) > CHARACTERS:
        kept = keep_only(messages, select(messages, CHARACTERS, _characters))
        cut = "replies" if has_all_users_words(messages, kept) else "prompts"
    # An aside matters only for the question that it ends in, which the next prompt may answer.
    events = {message.event for message in kept}
    asides = [m for m in messages if m.role == "aside" and m.event not in events and ends_in_question(m)]
    kept += map(ending_only, asides[-_MOST_OTHER_FACTS:])
    return Excerpt(
        messages=tuple(sorted(kept, key=lambda message: (message.number, message.role == "aside"))),
        facts=tuple(latest_facts(fact for fact in changes.values() if fact)),
        removed=tuple(key for key, fact in changes.items() if not fact),
        cut=cut,
    )


def covered(excerpt: Excerpt) -> Excerpt:
    """Return it without the conversation, which notes cover, but for a question that is still in the air."""
    asked = [ending_only(message) for message in excerpt.messages[-1:] if is_question_to_user(message)]
    return replace(excerpt, messages=tuple(asked), cut="prompts")


def is_question_to_user(message: Message) -> bool:
    return not message.is_users and ends_in_question(message)


def ending_only(message: Message) -> Message:
    """Return the end of a reply as an aside, which a brief shows only before a short answer."""
    ending = message.only((sentence.start, sentence.end) for sentence in ending_of(message))
    return replace(ending, role="aside")


def latest_facts(facts: Iterable[Fact]) -> list[Fact]:
    """Return the latest few of each kind, oldest first."""
    counts: Counter[str] = Counter()
    kept = []
    for fact in sorted(facts, key=lambda fact: (fact.at, type(fact).__name__))[::-1]:
        kind = "read" if isinstance(fact, File) and fact.change == "read" else type(fact).__name__.lower()
        counts[kind] += 1
        if counts[kind] <= _MOST_FACTS.get(kind, _MOST_OTHER_FACTS):
            kept.append(fact)
    return kept[::-1]


def _characters(message: Message, text: str) -> float:
    return len(text) or _LINE_CHARACTERS + len(message.question) + len(message.meaning)
