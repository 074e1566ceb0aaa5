"""The entry point. It picks a door before importing anything, since hooks run on every turn."""

import os
import sys


def main() -> None:
    arguments = sys.argv[1:]
    folder = arguments[1] if arguments[:1] == ["-C"] and arguments[1:] else "."
    door = arguments[2:] if arguments[:1] == ["-C"] else arguments
    if door[:1] == ["hook"] and "--help" not in door and "-h" not in door:
        from earmark.hooks.run import run

        run(door[1:])
    elif door == ["mcp"] and os.path.isdir(folder):
        from earmark.mcp.server import serve

        os.chdir(folder)
        serve()
    elif door == ["browse"] and os.path.isdir(folder):
        from earmark.tui.app import browse

        os.chdir(folder)
        browse()
    else:
        _run_command()


def _run_command() -> None:
    import atexit
    import gc

    # A command is short and makes few cycles. Looking for them would take a fifth of its time.
    gc.set_threshold(500_000, 50, 100)
    from earmark.cli.main import run

    try:
        run()
    except SystemExit as end:
        if isinstance(end.code, int):
            atexit.register(_leave, end.code)
        raise


def _leave(status: int) -> None:
    """Spares a command the freeing of every object, one by one, which takes half a start."""
    try:
        for stream in filter(None, (sys.stdout, sys.stderr)):
            stream.flush()
    except OSError:
        return  # Python's own exit reports it.
    os._exit(status)


if __name__ == "__main__":
    main()
