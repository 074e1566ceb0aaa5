"""The entry point. It sees what is to run before it imports anything, since hooks run on every turn."""

import sys

from earmark.holds.restart import restart_waiters


def main() -> None:
    arguments = sys.argv[1:]
    command = arguments[2:] if arguments[:1] == ["-C"] else arguments
    if command[:1] == ["hook"] and "--help" not in command and "-h" not in command:
        from earmark.hooks.run import run

        run(command[1:])
    else:
        from earmark.cli.main import run as run_command

        try:
            run_command()
        finally:
            restart_waiters()  # Not before, or an overdue wake would race the command that cancels it.


if __name__ == "__main__":
    main()
