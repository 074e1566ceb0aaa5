from earmark import agents
from earmark.model.sessions import Cursor


def read(transcript, cursor=None, warnings=None):
    """Return the events after the cursor. Without a list for them, a warning fails the test."""

    def warn(warning):
        assert warnings is not None, warning
        warnings.append(warning)

    return list(agents.reader(transcript.agent).read_events(transcript, cursor or Cursor(), warn))
