"""How files are named in a brief."""

from collections import Counter
from heapq import nlargest

from earmark.brief.lines import FILES, Line
from earmark.brief.rank import Ranked
from earmark.model.text import one_line

GROUPS = ("", "changed", "named", "mentioned")
_DEPTH = 5


def file_lines(files: list[Ranked], whole: int) -> list[Line]:
    """A path takes three times the tokens of its name, so only the first `whole` changed files get theirs."""
    changed = [one for one in files if one.item.status in ("new", "edited") and not one.item.noted]
    in_full = {one.item.id for one in nlargest(whole, changed, key=lambda one: (-one.turns_back, one.worth))}
    by_name = {one.item.id for one in changed} - in_full if len(changed) > whole + 2 else set()
    endings = Counter(ending for one in files for ending in _endings(one_line(one.item.text)))
    lines = []
    for one in files:
        item, path = one.item, one_line(one.item.text)
        if role := item.details.get("role"):
            lines.append(Line(FILES, f"{path}: {one_line(role)}"))
        elif item.status in ("", "mentioned"):
            lines.append(Line(FILES, path, "mentioned", "Read or mentioned"))
        elif item.id in by_name:
            name = next((ending for ending in _endings(path) if endings[ending] == 1), path)
            lines.append(Line(FILES, name, "named", "Changed earlier, by name"))
        else:
            change = "" if item.status == "edited" else f" ({one_line(item.status)})"
            lines.append(Line(FILES, path + change, "changed", "Changed"))
    return lines


def _endings(path: str) -> list[str]:
    """Shortest first."""
    parts = path.replace("\\", "/").split("/")
    return ["/".join(parts[-count:]) for count in range(1, min(len(parts), _DEPTH) + 1)]
