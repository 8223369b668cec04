"""Lists S3 and other fsspec stores, in a worker.

`ls` is used, since `walk` and `find` hide errors.
"""

import math
import re
import zlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any, NamedTuple

from gazetteer.core.errors import InputError, MissingExtraError, require
from gazetteer.data.catalog.stored_paths import last_part, storable
from gazetteer.data.sources.files.excludes import EXCLUDED, TOOL_FOLDER, TOOL_FOLDERS, is_inside
from gazetteer.data.sources.listing_pages import PAGE_SIZE, FileAccess, ListingPage, SourceAddress
from gazetteer.data.sources.source_options import COUNTS, OWN_OPTIONS

_TIME_KEYS = ("LastModified", "mtime", "updated", "last_modified", "modify", "date_time")
_VERSION_KEYS = ("ETag", "etag", "generation")
#: S3 answers some requests with a 500 or 503 in normal operation. The pauses between tries grow to
#: 8 s.
_S3_RETRIES = {"mode": "standard", "total_max_attempts": 5}
_IN_TOOL_FOLDER = re.compile(f"(?:^|/)(?:{'|'.join(map(re.escape, sorted(TOOL_FOLDERS)))})/")
_LOOK_UPS_AT_ONCE = 10


class S3Object(NamedTuple):
    key: str
    size: int
    modified_at: float
    tag: str
    owner: str | None = None


def storage_options(place: SourceAddress) -> dict[str, Any]:
    given = (place.options | place.secrets).items()
    options = {name: _typed(name, value) for name, value in given if name not in OWN_OPTIONS}
    if "user" in options:
        options["username"] = options.pop("user")
    if place.location.startswith("s3://"):
        waits = {"connect_timeout": min(place.timeout, 10), "read_timeout": place.timeout}
        options["config_kwargs"] = waits | {"retries": dict(_S3_RETRIES)}
        region = options.pop("region", None)
        if region:
            options["client_kwargs"] = {"region_name": region}
    # A worker lives long, and must not answer from an earlier listing.
    return options | {"use_listings_cache": False}


def _typed(name: str, value: str) -> Any:
    if name in COUNTS and value.isdecimal():
        return int(value)
    return {"true": True, "false": False}.get(value, value)


def open_store(place: SourceAddress, url: str) -> tuple[Any, str]:
    """The file system, and the path in it."""
    from fsspec.core import get_filesystem_class, url_to_fs

    if url.startswith("s3://"):
        require("s3fs", "s3")
    try:
        if url.startswith("abfss://"):
            # fsspec learns this scheme from adlfs, so only under the other does it say what to
            # install.
            get_filesystem_class("abfs")
        store, path = url_to_fs(url, **storage_options(place))
    except ImportError as error:
        raise MissingExtraError(
            f"{place.location} needs a package that is not installed: {error}"
        ) from None
    return store, path


@contextmanager
def explained(failure: str) -> Iterator[None]:
    try:
        yield
    except MissingExtraError:
        raise
    except Exception as error:  # Each store's client has errors of its own.
        reason = (
            "there is no such bucket or folder" if isinstance(error, FileNotFoundError) else error
        )
        raise InputError(f"{failure}: {reason}") from None


def list_objects(place: SourceAddress, start: list[str], excluded: str, home: str) -> ListingPage:
    with explained(f"Cannot list {place.location}"):
        store, root = open_store(place, place.location)
        if place.location.startswith("s3://"):
            return _list_bucket(place, store, root, start)
        return _list_folders(place, store, root, start, excluded)


def _list_bucket(place: SourceAddress, store: Any, root: str, start: list[str]) -> ListingPage:
    """Flat, so a thousand keys cost one request however many folders they are in."""
    bucket, _, key = root.partition("/")
    page = ListingPage(pending=start)
    while True:
        resume = {"ContinuationToken": page.pending[0]} if page.pending else {}
        found, page.pending = _request(store, bucket, f"{key}/" if key else "", **resume)
        for item in found:
            add_object(page, place, item)
        if not page.pending or page.files >= PAGE_SIZE:
            break
    if key and not start and not page.files and store.isfile(root):
        _add(page, place, place.location, store.info(root))
    return page


def _request(store: Any, bucket: str, prefix: str, **more: Any) -> tuple[list[S3Object], list[str]]:
    """Also gives the token with which to go on, if there is one."""
    answer = store.call_s3(
        "list_objects_v2", Bucket=bucket, Prefix=prefix, FetchOwner=True, **store.req_kw, **more
    )
    found = [
        S3Object(item["Key"], item["Size"], modified_at(item), item.get("ETag", ""), _owner(item))
        for item in answer.get("Contents", [])
    ]
    return found, [answer["NextContinuationToken"]] if answer.get("IsTruncated") else []


def look_up(place: SourceAddress, keys: list[str]) -> dict[str, S3Object | None]:
    """By listing each, which describes it just as a whole listing does."""
    with explained(f"Cannot list {place.location}"), ThreadPoolExecutor(_LOOK_UPS_AT_ONCE) as pool:
        store, root = open_store(place, place.location)
        store.connect()

        def find(key: str) -> S3Object | None:
            found, _ = _request(store, root.partition("/")[0], key, MaxKeys=1)
            return next((item for item in found if item.key == key), None)

        return dict(zip(keys, pool.map(find, keys), strict=True))


def add_object(page: ListingPage, place: SourceAddress, item: S3Object) -> None:
    """Unless it lies outside the source, or only stands for a folder."""
    path = f"s3://{place.location.split('/', 3)[2]}/{item.key}"
    if not is_inside(path, place.location):
        return
    below = path[len(place.location) + 1 :]
    tool = _IN_TOOL_FOLDER.search(below)
    if tool:
        page.skipped[storable(f"{place.location}/{below[: tool.end()]}")] = TOOL_FOLDER
    elif not path.endswith("/"):
        # A report need not name owners, and they must not come and go with each.
        access = _access(place, None if place.options.get("inventory") else item.owner)
        mark = zlib.crc32(item.tag.encode())
        page.add(storable(path), item.size, item.modified_at, page.number_of(access), mark)


def _list_folders(
    place: SourceAddress, store: Any, root: str, start: list[str], excluded: str
) -> ListingPage:
    page = ListingPage(pending=start or [root])
    info = None if start else store.info(root)
    if info and info["type"] == "file":
        _add(page, place, place.location, info)
        page.pending = []

    def url(name: str) -> str:
        return f"{place.location}/{name.strip('/').removeprefix(root.strip('/')).strip('/')}"

    while page.pending and page.files < PAGE_SIZE:
        folder = page.pending.pop()
        try:
            found = store.ls(folder, detail=True)
        except (PermissionError, FileNotFoundError) as error:
            if folder == root:
                raise
            page.unreadable[f"{url(folder)}/"] = (
                f"The folder cannot be listed: {type(error).__name__}"
            )
            continue
        for info in found:
            path = url(info["name"])
            if info["type"] == "file":
                _add(page, place, path, info)
            elif info["type"] != "directory" or info.get("islink"):
                page.skipped[storable(path)] = "A link or a special file"
            elif last_part(path) in TOOL_FOLDERS or re.match(excluded, path):
                page.skipped[storable(f"{path}/")] = (
                    TOOL_FOLDER if last_part(path) in TOOL_FOLDERS else EXCLUDED
                )
            elif len(path) > len(url(folder)):
                page.pending.append(info["name"])
    return page


def _owner(info: dict[str, Any]) -> str | None:
    owner: dict[str, str] = info.get("Owner") or {}
    return owner.get("DisplayName") or owner.get("ID")


def _access(place: SourceAddress, owner: str | None) -> FileAccess:
    # Whatever we can read without signing in, anyone can. Otherwise a store does not say who may.
    is_anonymous = place.options.get("anon") == "true" or place.options.get("token") == "anon"
    public = is_anonymous and not place.secrets
    return FileAccess(owner, None, "everyone" if public else None, public)


def _add(page: ListingPage, place: SourceAddress, path: str, info: dict[str, Any]) -> None:
    access = _access(place, _owner(info))
    version = next((str(info[key]) for key in _VERSION_KEYS if key in info), "")
    size = -1 if info.get("size") is None else int(info["size"])
    page.add(
        storable(path),
        size,
        modified_at(info),
        page.number_of(access),
        zlib.crc32(version.encode()),
    )


def modified_at(info: dict[str, Any]) -> float:
    """Each store has its own name and spelling for it. NaN where it has none."""
    moment = next((info[key] for key in _TIME_KEYS if key in info), None)
    try:
        if isinstance(moment, str):
            moment = datetime.fromisoformat(re.sub(r"^(\d{8})(\d{6})", r"\1T\2", moment))
    except ValueError:
        return math.nan
    if isinstance(moment, datetime):
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return float(moment) if isinstance(moment, int | float) else math.nan
