"""What users are told when an embedded index fails."""

from collections.abc import Iterator
from contextlib import contextmanager

from gazetteer.core.errors import StorageError, TooMuchError

#: In Tantivy's messages.
_SIGNS_OF_TOO_MUCH = ("limit was exceeded", "max expansions", "size limit", "states")


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        # A damaged file can make Rust panic, and that exception has no class to import.
        is_damage = isinstance(error, ValueError | IndexError | OSError)
        if not is_damage and type(error).__name__ != "PanicException":
            raise
        if any(sign in str(error).lower() for sign in _SIGNS_OF_TOO_MUCH):
            raise TooMuchError from error
        raise StorageError(
            f"The index failed: {error}. Nothing in the database is lost. "
            "Check the free disk space, then run `gazetteer reindex`."
        ) from error
