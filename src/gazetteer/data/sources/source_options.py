"""Which of a source's options are no secret, and so are stored."""

import os
import re
from collections.abc import Collection, Mapping

_FILES = (
    *("sslrootcert", "sslcert", "sslkey", "sslcrl", "passfile", "read_default_file"),
    *("ssl_ca", "ssl_capath", "ssl_cert", "ssl_key", "key_filename"),
    *("private_key_file", "credentials_path", "ca_cert", "client_cert", "client_cert_key"),
)
#: Their values are numbers.
COUNTS = (
    *("timeout", "connect_timeout", "connection_timeout", "read_timeout", "write_timeout"),
    *("requests_timeout", "port", "max_allowed_packet", "max_concurrency"),
    *("block_size", "blocksize", "default_block_size"),
)
_SERVERS = ("user", "username", "host", "sslmode")
_STORES = (
    *("endpoint_url", "region", "profile", "anon", "requester_pays", "default_cache_type"),
    *("project", "access", "default_location", "consistency"),
    *("account_name", "account_host", "tenant_id", "client_id", "location_mode"),
)
#: Those of an S3 source that are not its client's: what each must look like, and an example.
OWN_OPTIONS = {
    "inventory": (r"s3://[^@/\s]+/.+", "s3://reports/prefix/bucket/configuration"),
    "queue": (r"https?://[\w.-]+(:\d+)?/[^@?\s]+", "https://sqs.REGION.amazonaws.com/ACCOUNT/NAME"),
}
_PLAIN = frozenset({*OWN_OPTIONS, *_FILES, *COUNTS, *_SERVERS, *_STORES})
#: These hold a secret or not, as their value shows.
_PLAIN_VALUES = {
    "token": re.compile(r"anon|google_default|cloud|cache|browser|[^{}\n]+\.json"),
    "options": re.compile(r"(\s*(-c ?|--)?(search_path|role|endpoint|project|cluster)=\S+)+"),
    "endpoint_url": re.compile(r"[^@]*"),
}
_CREDENTIAL = re.compile(r"pass|secret|token|credential|key$")
_SWITCHES = ("true", "false")


def split_options(
    given: Mapping[str, str], also_plain: Collection[str] = ()
) -> tuple[dict[str, str], dict[str, str]]:
    """Those to store, and the others. What is not known to be harmless may be a secret."""
    plain, secrets = {}, {}
    for name, value in given.items():
        if name in also_plain or _is_plain(name, value):
            plain[name] = _as_stored(name, value)
        else:
            secrets[name] = value
    return plain, secrets


def _is_plain(name: str, value: str) -> bool:
    if name in _PLAIN_VALUES:
        return _PLAIN_VALUES[name].fullmatch(value) is not None
    if name in _FILES:
        # A key may be pasted where its file's name belongs.
        return "-----BEGIN" not in value
    return name in _PLAIN or (value.lower() in _SWITCHES and not _CREDENTIAL.search(name.lower()))


def _as_stored(name: str, value: str) -> str:
    """A later scan may start in another folder."""
    if value.lower() in _SWITCHES and name not in ("user", "username"):
        return value.lower()
    is_file = name in _FILES or (name == "token" and value.endswith(".json"))
    if is_file and value not in ("", "system"):
        return os.path.abspath(os.path.expanduser(value))
    return value
