"""Choosing what stays of a conversation that does not fit. Structure and age decide, never meaning.

Every sentence gets a priority, and the highest are taken until the room is used up. A message is only
cut into sentences once its turn comes, so the work grows with the room and not with the session.
"""

import heapq
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from earmark.conversation.messages import REPORT_LENGTH
from earmark.conversation.sentences import Sentence, ending_of, ends_in_question, sentences_of
from earmark.model.messages import Message

Cost = Callable[[Message, str], float]
"""What a sentence of a message takes up. For the empty text: what the message's line takes by itself."""

# Priorities that come before any that age and place give.
_LAST_REPORT, _RULE, _PROMPT = 3000.0, 2000.0, 1000.0
_LAST_REPORT_SHARE = 0.1
"""Of the room, for the start and end of the agent's last reply, however long the prompts are."""
_WEIGHTS = {"user": 12.0, "reply": 1.0, "plan": 1.0, "recap": 1.0, "summary": 0.5, "interim": 0.15}
_CODE_WEIGHT = 0.25
_HALF_AGE = 6
"""So many turns back, a message's priority is halved."""
_HALF_DEPTH = 300
"""So many characters into a message, a sentence's priority is halved."""
_SHORT_PROMPT = 24
_OPENING_PROMPTS = 3
_MISSES = 30

# These choose among the sentences of prompts that do not fit, and nothing else. They label nothing.
_RULE_WORDS = (
    r"\b(?:never|always|don['’]?t|do not|must|only|avoid|no more|from now on|prefer|make sure|remember"
    r"|nunca|siempre|sempre|não|jamais|toujours|nie|niemals|immer|nicht|никогда|всегда|нельзя)\b"
    r"|不要|必须|禁止|ないで|必ず|하지 마|ห้าม"
)


class Pick(NamedTuple):
    message: int
    """Its index."""
    start: int
    end: int
    cost: float


_Ranked = Iterator[tuple[float, Sentence]]


def select(messages: Sequence[Message], room: float, cost: Cost) -> list[Pick]:
    """Return the sentences that fit, the most needed first."""
    selection = _Selection(messages, room, cost)
    ranked: dict[int, _Ranked] = {}
    # For each message: its next sentence, or None and an upper bound while it has not been cut up.
    queue: list[tuple[float, int, Sentence | None]] = [
        (-bound, -index, None) for index, bound in selection.bounds().items()
    ]
    heapq.heapify(queue)
    misses = 0
    while queue and misses < _MISSES:
        _, negative_index, sentence = heapq.heappop(queue)
        index = -negative_index
        if sentence is None:
            ranked[index] = selection.ranked(index)
        elif not selection.take(index, sentence):
            misses += 1
            continue
        if following := next(ranked[index], None):
            heapq.heappush(queue, (-following[0], negative_index, following[1]))
    return selection.picks


def keep_only(messages: Sequence[Message], picks: Sequence[Pick]) -> list[Message]:
    """Return the messages that something was picked from, cut to that."""
    spans: dict[int, list[tuple[int, int]]] = {}
    for pick in picks:
        spans.setdefault(pick.message, []).append((pick.start, pick.end))
    return [messages[index].only(spans[index]) for index in sorted(spans)]


def has_all_users_words(messages: Sequence[Message], kept: Sequence[Message]) -> bool:
    """Return whether `kept` lacks nothing that the user said. What they said twice need stand only once."""
    words_kept = set(_users_words(kept))
    return all(words in words_kept for words in _users_words(messages))


def _users_words(messages: Sequence[Message]) -> Iterator[str]:
    return (message.text.strip() for message in messages if message.is_users and message.pieces)


class _Selection:
    def __init__(self, messages: Sequence[Message], room: float, cost: Cost) -> None:
        self.picks: list[Pick] = []
        self._messages, self._room, self._left, self._cost = messages, room, room, cost
        self._taken: dict[int, set[int]] = {}
        self._weights: dict[int, float] = {}
        self._prompt_of: dict[int, int] = {}
        self._opening: set[int] = set()
        self._last_report = -1
        self._weigh()
        self._prompts_fit = self._do_prompts_fit()

    def bounds(self) -> dict[int, float]:
        """Return for each message a priority that none of its sentences exceeds."""
        bounds = dict(self._weights)
        for index in self._weights:
            if self._messages[index].is_users:
                bounds[index] = _RULE + 1
        if self._last_report >= 0:
            bounds[self._last_report] = _LAST_REPORT + 1
        return bounds

    def ranked(self, index: int) -> _Ranked:
        message = self._messages[index]
        sentences = sentences_of(message)
        nearness = [_nearness(sentence, sentences[0].start, sentences[-1].end) for sentence in sentences]
        priorities = [self._weights[index] * near for near in nearness]
        if message.is_users and self._prompts_fit:
            priorities = [_PROMPT + near for near in nearness]
        elif message.is_users:
            for number, sentence in enumerate(sentences):
                opens_thread = index in self._opening and nearness[number] > 0.5
                if opens_thread or (not sentence.is_code and _has_rule_word(sentence)):
                    priorities[number] = self._lasting_priority(index, nearness[number])
        elif index == self._last_report:
            share = self._room * _LAST_REPORT_SHARE
            for number in sorted(range(len(sentences)), key=lambda number: -nearness[number]):
                if share <= 0:
                    break
                share -= self._cost(message, sentences[number].text)
                priorities[number] = _LAST_REPORT + nearness[number]
        return iter(sorted(zip(priorities, sentences, strict=True), key=lambda pair: -pair[0]))

    def take(self, index: int, sentence: Sentence) -> bool:
        """Pick a sentence with all that it cannot be understood without, if that fits."""
        wanted = [(index, sentence)]
        if index not in self._taken:
            wanted = self._context(index) + wanted
        picks, opened = [], set(self._taken.keys() & {owner for owner, _ in wanted})
        for owner, one in wanted:
            if one.start not in self._taken.get(owner, ()):
                message = self._messages[owner]
                cost = self._cost(message, one.text) if one.text else 0
                cost += 0 if owner in opened else self._cost(message, "")
                opened.add(owner)
                picks.append(Pick(owner, one.start, one.end, cost))
        needed = sum(pick.cost for pick in picks)
        if needed > self._left:
            return False
        self._left -= needed
        self.picks += picks
        for pick in picks:
            self._taken.setdefault(pick.message, set()).add(pick.start)
        return True

    def _context(self, index: int) -> list[tuple[int, Sentence]]:
        """Return the end of the reply that a prompt answers, or the bare command that a reply follows."""
        message = self._messages[index]
        if not message.is_users:
            prompt = self._prompt_of.get(index)
            is_bare = prompt is not None and not self._messages[prompt].length
            return [(prompt, Sentence(0, 0, "", False))] if prompt is not None and is_bare else []
        before = self._messages[index - 1] if index and message.role == "prompt" else None
        if not before or before.is_users or before.session != message.session or message.command:
            return []
        if before.role == "aside":
            is_answer = message.length <= 2 * _SHORT_PROMPT and ends_in_question(before)
        else:
            is_answer = ends_in_question(before) or (
                message.length <= _SHORT_PROMPT and before.role != "summary"
            )
        return [(index - 1, sentence) for sentence in ending_of(before)] if is_answer else []

    def _weigh(self) -> None:
        """Give each message its weight, going back from the last."""
        age, replied, roles_seen = 0, False, set()
        said: set[tuple[object, ...]] = set()
        replies: list[int] = []
        for index in reversed(range(len(self._messages))):
            message = self._messages[index]
            role: str = "user" if message.is_users else message.role
            if role == "reply" and replied and message.length < REPORT_LENGTH // 2:
                role = "interim"  # An earlier save took it for the turn's last.
            # A later plan, recap or summary replaces an earlier one, and a long prompt need stand only once.
            is_replaced = role in ("plan", "recap", "summary") and role in roles_seen
            words = (message.pieces, message.question, message.author)
            is_repeat = role == "user" and message.length > _SHORT_PROMPT and words in said
            if role != "aside" and message.pieces and not is_repeat:
                weight = _WEIGHTS["interim" if is_replaced else role]
                self._weights[index] = weight * _HALF_AGE / (_HALF_AGE + age)
            if role in ("reply", "interim", "plan") and self._last_report < 0:
                self._last_report = index if role != "interim" else -1
            roles_seen.add(role)
            if role == "user":
                said.add(words)
            elif role != "aside":
                replies.append(index)
                replied = replied or role == "reply"
            if message.role == "prompt":
                self._prompt_of.update(dict.fromkeys(replies, index))
                age, replied, replies = age + bool(replies), False, []
        # The first prompts set the terms that the rest works under, so theirs is the weight of the latest.
        prompts = sorted(index for index in self._weights if self._messages[index].is_users)
        self._opening = set(prompts[:_OPENING_PROMPTS])
        for number, index in enumerate(prompts[: 2 * _HALF_AGE]):
            early = _WEIGHTS["user"] * _OPENING_PROMPTS / max(_OPENING_PROMPTS, number + 1)
            self._weights[index] = max(self._weights[index], early)

    def _do_prompts_fit(self) -> bool:
        left = self._room * (1 - _LAST_REPORT_SHARE * (self._last_report >= 0))
        for index in self._weights:
            message = self._messages[index]
            if message.is_users:
                left -= self._cost(message, "")
                left -= sum(self._cost(self._messages[i], one.text) for i, one in self._context(index))
                for sentence in sentences_of(message):
                    left -= self._cost(message, sentence.text)
                    if left < 0:
                        return False
        return True

    def _lasting_priority(self, index: int, nearness: float) -> float:
        """Return the priority of a sentence that may hold a rule.

        Deep inside a long prompt, words are more often pasted than typed.
        """
        if nearness < 0.25:
            return 2 * _WEIGHTS["user"] * nearness
        return _RULE + nearness * self._weights[index] / _WEIGHTS["user"]


def _has_rule_word(sentence: Sentence) -> bool:
    return re.search(_RULE_WORDS, sentence.text.lower()) is not None


def _nearness(sentence: Sentence, start: int, end: int) -> float:
    """Return 1 for a message's first sentence, and less the further one lies from its start and end."""
    depth: float = sentence.start - start
    # The last entries of a list mean nothing without its start.
    if not re.match(r"\s*(?:[-*>|]|\d+[.)] )", sentence.text):
        depth = min(depth, _HALF_DEPTH / 2 + 2 * (end - sentence.end))
    return _HALF_DEPTH / (_HALF_DEPTH + depth) * (_CODE_WEIGHT if sentence.is_code else 1)
