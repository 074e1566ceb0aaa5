"""The entry point. It picks a door before importing anything, since hooks run on every turn."""

import sys


def main() -> None:
    if sys.argv[1:2] == ["hook"] and "--help" not in sys.argv:
        from earmark.hooks import run

        run(sys.argv[2:])
    else:
        from earmark.cli.main import run as run_command

        run_command()


if __name__ == "__main__":
    main()
