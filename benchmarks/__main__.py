"""Run the benchmarks: `python -m benchmarks [NAME ...]`."""

import sys
from importlib import import_module

NAMES = (
    "quality",
    "speed",
    "finding",
    "everyday",
    "hooks",
    "holds",
    "layouts",
    "parsing",
    "search",
    "sync",
    "work",
    "secrets",
)

if unknown := set(sys.argv[1:]) - set(NAMES):
    sys.exit(f"No benchmark is named {', '.join(sorted(unknown))}. Choose from {', '.join(NAMES)}.")
chosen, sys.argv[1:] = sys.argv[1:] or NAMES, []
for name in chosen:
    print(f"\n{name}", flush=True)
    import_module(f"benchmarks.{name}").main()
