"""save-context and load-context: one regenerated file per stream, and an index of them."""

from earmark.layouts.base import Layout
from earmark.layouts.context import reading, streams, writing


class SaveContext(Layout):
    name = "context"
    title = "save-context"

    find = staticmethod(streams.find)
    matches_name = staticmethod(streams.matches_name)
    matches_text = staticmethod(reading.matches_text)
    parse = staticmethod(reading.parse)
    render = staticmethod(writing.render)
    index_file = staticmethod(streams.index_file)
    update_index = staticmethod(streams.update_index)
    check = staticmethod(streams.check)


LAYOUT = SaveContext()
