"""Helpers for the tests of `install` and `doctor`."""

import json


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def edit_json(path, **keys):
    known = json.loads(path.read_bytes()) if path.exists() else {}
    write(path, json.dumps(known | keys))
