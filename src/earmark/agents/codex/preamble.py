"""What Codex's app and editor extension put before a request.

Most of it is context: open files, selections, browser tabs. But the user's comments on a diff, a page or a
reply are there too.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from msgspec import Struct

from earmark.agents.decoding import decode
from earmark.agents.prompts import inside, without_blocks


class Words(NamedTuple):
    """A piece of a message in the user's role."""

    text: str
    about: str | None = None
    """The question that it answers, or the passage that it comments on."""
    unknown_shape: str = ""
    """The form that it came in, if that does not tell who wrote it."""


class _Annotation(Struct):
    text: str = ""
    annotation: str | None = None


_REQUEST_HEADING = r"(?m)^## My request(?: for Codex)?:"
_COMMENTS = ("Diff comments", "Browser comments")
_ANNOTATIONS = "Response annotations"
_PASTED, _MENTIONED = "Files pasted by the user", "Files mentioned by the user"
# These quote files or instructions, whose own lines can look like headings.
_QUOTING = (
    "Active selection of the file",
    "Selected text",
    "Code review guidelines",
    "Pull request fix",
    "Pull request merge task",
    "Pull request repair instructions",
    "Auto resolve merge",
    "MCP app context",
)
_CONTEXT = (
    "Context from my IDE setup",
    "Open tabs",
    "Applications mentioned by the user",
    "Prior conversation with Codex",
    "Referenced chats with Codex",
    "Referenced ChatGPT conversation",
    "Failing PR checks",
    "Pull request merge conflict",
    "Worktree instructions",
    "Suggested artifact action target",
    "Page context",
    "Open LaTeX document",
    "In app browser",
    "In app browser (IAB)",
    "Chrome tabs",
)
_KNOWN = {*_COMMENTS, _ANNOTATIONS, _PASTED, _MENTIONED, *_QUOTING, *_CONTEXT}
_UNKNOWN_OPENING = r"# [A-Z][\w ()-]{2,60}:|<[a-z]+[_-][\w-]+(?: [^<>]*)?>.*"
_COMMENT_HEADING = r"(?m)^## (?:User Comment|Comment|Requested annotation)\b.*\n"


def split_request(text: str) -> tuple[list[Words], str]:
    """Return what must be kept of a message's preamble, and the request that follows it."""
    if not text.startswith(("#", "<", "The attached pasted text")):
        return [], text
    preamble, *requests = re.split(_REQUEST_HEADING, text.replace("\r\n", "\n"))
    if not requests:
        first_line = preamble.partition("\n")[0]
        if first_line.endswith(":") and first_line.strip("#: ") in _KNOWN:
            return [Words(text, unknown_shape="preamble without a request heading")], ""
        return [], text
    request = requests[-1].strip()
    words: list[Words] = []
    for title, body in _sections(preamble):
        if title in _COMMENTS:
            words += _comments(body)
        elif title == _ANNOTATIONS:
            words += _annotations(body)
        elif title == _PASTED or (title == _MENTIONED and not request):
            # The app saves a long paste as a file, so the path is all that there is of those words.
            words += [Words(f"[Attached: {path}]") for path in re.findall(r"(?m)^## .*: (.+)", body)]
        elif not title and body.strip():
            words.append(Words(body.strip(), unknown_shape="section before a request"))
    # A second heading is either in a selection or in the request itself.
    for between in filter(str.strip, requests[:-1]):
        words.append(Words(between.strip(), unknown_shape="repeated request heading"))
    return words, request


def _sections(preamble: str) -> list[tuple[str, str]]:
    """Return the title and the body of each section. One that is not known has no title."""
    preamble = without_blocks(preamble, ["in-app-browser-context"])
    preamble = re.sub(r"(?m)^(?:</?page-comment-context>$|The attached pasted text file.*)", "", preamble)
    sections: list[tuple[str, list[str]]] = [("", [])]
    for line in preamble.split("\n"):
        title = line.strip("#: ") if line.startswith("#") else ""
        current, lines = sections[-1]
        if title in _KNOWN:
            sections.append((title, []))
        elif current and current not in _QUOTING and _opens_unknown_section(line):
            sections.append(("", [line]))
        else:
            lines.append(line)
    return [(title, "\n".join(lines)) for title, lines in sections]


def _opens_unknown_section(line: str) -> bool:
    return re.fullmatch(_UNKNOWN_OPENING, line) is not None and not line.startswith("<response-annotations>")


def _comments(section: str) -> Iterator[Words]:
    """Yield each comment, after the file and lines or the page that it is on."""
    blocks = re.split(_COMMENT_HEADING, section)[1:] or [section]
    for block in filter(str.strip, blocks):
        fields, *rest = re.split(r"(?m)^Comment:", block, maxsplit=1)
        comment, _, guidance = "".join(rest).partition("\nAdditional user guidance:\n")
        # A change that was made with the browser's design controls needs no comment.
        changes = re.search(r"(?m)^Requested changes:\n((?:- .*\n?)+)", fields)
        text = f"{changes[1] if changes else ''}{comment.strip()}".strip()
        place = _place(fields)
        if not rest and not changes:
            yield Words(block.strip(), unknown_shape="comment before a request")
        elif re.search(r"(?m)^Pull request(?: discussion)?: ", fields):
            # Anyone may have written a comment on a pull request.
            yield Words(f"{place}{text}", unknown_shape="comment on a pull request")
        elif text:
            yield Words(f"{place}{text}")
        if guidance.strip():
            yield Words(f"{place}{guidance.strip()}")


def _place(fields: str) -> str:
    found = dict(re.findall(r"(?m)^(File|Lines|Page URL|Target selector): (.+)", fields))
    if "Page URL" in found:
        place = f"{found['Page URL']} {found.get('Target selector', '')}".strip()
    else:
        place = ":".join(found[name] for name in ("File", "Lines") if name in found)
    return f"[{place}] " if place else ""


def _annotations(section: str) -> list[Words]:
    """Return the comments on passages of an earlier reply."""
    listed = inside(section, "response-annotations")
    annotations = decode(listed.encode(), list[_Annotation])
    if annotations is None:
        return [Words(listed or section.strip(), unknown_shape="response annotations")]
    return [Words(entry.annotation, about=entry.text) for entry in annotations if entry.annotation]
