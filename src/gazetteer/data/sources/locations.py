"""Turns what a user types into a source's location, and keeps its credentials from being stored."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote

from gazetteer.core.errors import InputError
from gazetteer.core.home import Home
from gazetteer.data.catalog.stored_paths import storable
from gazetteer.data.sources.listing_pages import SourceAddress
from gazetteer.data.sources.source_options import OWN_OPTIONS, split_options
from gazetteer.data.sources.tables.backend_declaration import (
    DATABASES,
    FileBackend,
    MissingBackendError,
    backend_for,
    server_backend,
)

AZURE_SCHEMES = ("abfs", "abfss", "az")
_SAME_STORES = {"s3a": "s3", "s3n": "s3", "wasb": "abfs", "wasbs": "abfss"}
_URL = re.compile(r"(?s)([A-Za-z][A-Za-z0-9]+)(?:\+\w+)?://(.*?)(?:\?([\w-]+=.*))?")
# A password with `?a=` in it must not be taken for the options.
_DATABASE_URL = re.compile(r"(?s)(\w+)(?:\+\w+)?://([^/:]*:.*@[^@/?]*/[^@/?]+/?)(?:\?([\w-]+=.*))?")
# Greedy, since people leave `@` and `/` in a password unescaped.
_SIGN_IN = re.compile(r"(?s)([^/:]*)(?::(.*))?@([^@]*)")
# In Azure's URLs, what stands before the @ is a container.
_CONTAINER = re.compile(r"(?s)[$a-z0-9-]+@([A-Za-z0-9]+)(?:\.[\w.-]+)?(?:/.*)?")
_secrets_given: dict[tuple[Path, str], dict[str, str]] = {}


def parse_location(text: str, options: Mapping[str, str] | None = None) -> SourceAddress:
    place = _parse(text, options)
    _check_own_options(place, options or {})
    return place


def _parse(text: str, options: Mapping[str, str] | None) -> SourceAddress:
    if not text.strip() or "\0" in text:
        raise InputError(
            "Give a folder, a file, or a URL such as s3://bucket/prefix or "
            "postgresql://user@host/database."
        )
    url = _URL.fullmatch(text.strip())
    if url is None:
        return _local(text)
    scheme = url[1].lower()
    if scheme in ("file", "local"):
        return _local(unquote(url[2]))
    if isinstance(backend_for(scheme), FileBackend):
        return _local(url[2].removeprefix("/"))
    backend = server_backend(scheme)
    if backend is None:
        return _in_store(_SAME_STORES.get(scheme, scheme), url[2], url[3] or "", options or {})
    from gazetteer.data.sources.tables.server_declaration import WrittenUrl

    driver = text.strip().partition("://")[0].partition("+")[2].lower()
    url = _DATABASE_URL.fullmatch(text.strip()) or url
    address, sign_in = _without_sign_in(url[2], ("user", "password"))
    given = dict(parse_qsl(url[3] or "")) | dict(options or {}) | sign_in
    location, given = backend.source(WrittenUrl(scheme, driver, address, given))
    plain, secrets = split_options(given, backend.stored_options)
    return SourceAddress(location, "database", plain, secrets)


def _local(text: str) -> SourceAddress:
    return SourceAddress(storable(os.path.abspath(os.path.expanduser(text))), "local")


def _in_store(scheme: str, address: str, query: str, options: Mapping[str, str]) -> SourceAddress:
    given = dict(parse_qsl(query))
    is_azure = scheme in AZURE_SCHEMES
    if is_azure and "sig" in given:
        given = {"sas_token": query}
    given |= options
    container = _CONTAINER.fullmatch(address) if is_azure else None
    is_server_and_path = re.match(r"[\w.-]+:[0-9]+/", address)
    if container:
        given.setdefault("account_name", container[1].lower())
    elif not is_server_and_path:
        names = ("key", "secret") if scheme.startswith("s3") else ("user", "password")
        address, sign_in = _without_sign_in(address, names)
        given |= sign_in
    plain, secrets = split_options(given)
    return SourceAddress(_store(scheme, address), "store", plain, secrets)


def _check_own_options(place: SourceAddress, given: Mapping[str, str]) -> None:
    """An empty value takes one away."""
    for name, (shape, example) in OWN_OPTIONS.items():
        value = given.get(name) or place.options.get(name)
        if value and not place.location.startswith("s3://"):
            raise InputError(f"The option '{name}' is for a source in S3.")
        if value and not re.fullmatch(shape, value):
            raise InputError(f"The option '{name}' must look like {example}.")


def _without_sign_in(address: str, names: tuple[str, str]) -> tuple[str, dict[str, str]]:
    """The rest of the address, and its user and password as options of these names."""
    found = _SIGN_IN.fullmatch(address)
    if found is None:
        return address, {}
    given = zip(names, found.group(1, 2), strict=True)
    return found[3], {name: unquote(value) for name, value in given if value}


def _store(scheme: str, rest: str) -> str:
    from fsspec import available_protocols

    # A web server has no listing, only links to follow.
    if scheme not in (*available_protocols(), *AZURE_SCHEMES) or scheme in ("http", "https"):
        urls = [f"{name}://" for name in DATABASES.all() if server_backend(name)]
        raise MissingBackendError(
            f"'{scheme}://' is no kind of source. Use a folder, s3://, {' or '.join(urls)}. "
            "For another database, install its SQLAlchemy dialect or a plugin: see "
            "`gazetteer plugins`."
        )
    if not rest.strip("/") or "::" in rest:
        raise InputError(f"Give one bucket or folder, as in {scheme}://bucket/prefix.")
    return f"{scheme}://{storable(rest.rstrip('/'))}"


def stored_location(text: str) -> str:
    """For finding a source, whose back end may no longer be installed."""
    try:
        return parse_location(text).location
    except MissingBackendError:
        # Without any password, since a message may quote it.
        return re.sub(r"(?s)(?<=://)[^/:]*(:.*)?@|\?.*", "", text.strip())


def remember_secrets(home: Home, location: str, secrets: dict[str, str]) -> None:
    if secrets:
        _secrets_given[home.path, location] = secrets


def forget_secrets(home: Home, location: str) -> None:
    _secrets_given.pop((home.path, location), None)


def place_of(home: Home, location: str, kind: str, options: dict[str, Any] | None) -> SourceAddress:
    """A stored source, with the credentials that the settings hold or that this process
    was given.
    """
    secrets: dict[str, str] = {}
    if kind != "local":
        for written, values in home.settings.source_secrets.items():
            if stored_location(written) == location:
                secrets |= {name: value.get_secret_value() for name, value in values.items()}
        secrets |= _secrets_given.get((home.path, location), {})
    return SourceAddress(
        location, kind, options or {}, secrets, home.settings.source_timeout_seconds
    )
