"""The browser's keys, and the page that lists them."""

from textual.binding import Binding, BindingType


def _key(keys: str, action: str, label: str = "") -> Binding:
    """Return a binding with priority.

    Without priority, what is typed right after `/` or `n` would reach the list, as commands.
    """
    return Binding(keys, action, label, show=bool(label), priority=True)


MOVING_KEYS: list[BindingType] = [
    _key("escape", "back", "Back"),
    _key("slash", "search", "Search"),
    _key("enter", "choose"),
    _key("tab,shift+tab", "other_pane"),
    _key("1", "open('brief')"),
    _key("2", "open('timeline')"),
    _key("3", "open('list')"),
    _key("o", "only"),
    _key("ctrl+r", "reload"),
]
ACTING_KEYS: list[BindingType] = [
    _key("r", "resume", "Resume"),
    _key("p", "set_status('parked')", "Park"),
    _key("c", "set_status('done')", "Close"),
    _key("n", "note", "Note"),
    _key("f", "forget", "Forget"),
    _key("u", "undo", "Undo"),
    _key("question_mark", "help", "Keys"),
    _key("q", "quit", "Quit"),
    Binding("ctrl+c", "quit", show=False),  # Without priority, so that it still copies a selection.
    _key("m", "rename"),
    _key("d", "delete"),
    _key("y", "copy"),
    _key("R", "restore"),
]

HELP = """\
↑ ↓ j k   Move; also PgUp, PgDn, g and G
Enter     Open the thread, snapshot, item or hit
1 2 3     The brief; the timeline; the notes and other items
Tab       Go to the other pane
/         Search all that was said; ↓ goes to the hits
o         Show and search only this row's project, or all again
Ctrl-R    Read everything again

r         Resume in an agent
y         Copy the brief; the hold and the queue stay
R         Restore the saved files and commits, after showing them
n         Add a note
f         Forget the item (under 3) or the hit
m         Rename, or name a session
p         Park, or reopen what is parked
c         Close as done, or reopen what is done
d         Delete for good, after asking
u         Undo the last change

Esc q     Back; quit"""
