"""The part of a passage that shows why it was found."""

from bisect import bisect_left

from earmark.model.items import Span
from earmark.search.query import Query

WIDTH = 200
_LEAD_IN = 40
_STARTS_TRIED = 200


def excerpt(text: str, query: Query) -> tuple[str, list[Span]]:
    """The stretch that has most of the words, and where they are in it."""
    by_word = query.matches(text)
    spans = sorted(span for found in by_word for span in found)

    def words_near(at: int) -> int:
        left, right = (at - _LEAD_IN // 2, 0), (at + WIDTH - 2 * _LEAD_IN, 0)
        return sum(bisect_left(found, left) < bisect_left(found, right) for found in by_word)

    rarest_first = (start for found in sorted(by_word, key=len) for start, _ in found[:_STARTS_TRIED])
    first = max(rarest_first, key=words_near, default=0)
    start = max(0, min(first - _LEAD_IN, len(text) - WIDTH))
    if start:
        start = text.find(" ", start, first) + 1 or start
    end = start + WIDTH
    if end < len(text):
        end = max(text.rfind(" ", end - _LEAD_IN // 2, end), 0) or end
    opening, closing = "…" if start else "", "…" if end < len(text) else ""

    marked: list[Span] = []
    shift = len(opening) - start
    for left, right in spans:
        if start <= left < end:
            left, right = left + shift, min(right, end) + shift
            if marked and left <= marked[-1][1]:
                left, right = marked[-1][0], max(right, marked.pop()[1])
            marked.append((left, right))
    return opening + text[start:end] + closing, marked
