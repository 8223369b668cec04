"""Keeps what is slow to count and shared by many requests. Every key holds the index's version."""

import hashlib
import json
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from gazetteer.core.home import Home

T = TypeVar("T")
_WORTH_A_FILE_SECONDS = 0.05
_MOST_FILES = 200


def kept_on_disk(home: Home, version: str, question: str, compute: Callable[[], T]) -> T:
    """For the next command, which starts with an empty memory. The answer must survive JSON."""
    folder = home.path / "cache" / "totals"
    file = folder / f"{version}-{hashlib.sha256(question.encode()).hexdigest()[:32]}.json"
    with suppress(OSError, ValueError):
        kept: T = json.loads(file.read_bytes())
        return kept
    started = time.monotonic()
    answer = compute()
    if time.monotonic() - started >= _WORTH_A_FILE_SECONDS:
        # A full disk costs speed here, and no answer.
        with suppress(OSError):
            (home.folder("cache") / folder.name).mkdir(exist_ok=True)
            others = list(folder.iterdir())
            for other in others:
                if len(others) > _MOST_FILES or not other.name.startswith(f"{version}-"):
                    other.unlink(missing_ok=True)
            draft = file.with_suffix(f".{secrets.token_hex(4)}")
            draft.write_text(json.dumps(answer))
            draft.replace(file)
    return answer
