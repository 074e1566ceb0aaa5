#!/usr/bin/env bash
# Install the wheel, and the last commit by its git URL, outside the checkout. Then pause and resume with each.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

"${PYTHON:-python3}" -m venv venv
venv/bin/pip wheel --quiet --no-deps --wheel-dir . "$checkout"
for source in "$scratch"/earmark-*.whl "git+file://$checkout"; do
  venv/bin/pip uninstall --quiet --yes earmark 2>/dev/null
  venv/bin/pip install --quiet --no-compile "$source"
  home=$(mktemp -d "$scratch/home.XXXX")
  mkdir "$home/project"
  earmark() { env -i HOME="$home" PATH=/usr/bin:/bin "$scratch/venv/bin/earmark" -C "$home/project" "$@"; }
  earmark pause ferry --transcript "$checkout/tests/fixtures/transcripts/claude.jsonl" >/dev/null
  earmark resume >"$home/brief"
  grep -q "Don't edit anything in data/" "$home/brief"
  earmark install --dry-run claude codex gemini opencode >/dev/null
  echo "Installed and resumed from $source"
done
