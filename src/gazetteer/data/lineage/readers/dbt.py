"""dbt's manifests, catalogs, run results and JSON logs."""

import re
from collections.abc import Iterator
from typing import Any

from gazetteer.core.errors import InputError
from gazetteer.data.lineage.evidence import (
    DBT,
    DBT_LOG,
    Finding,
    Job,
    Run,
    Statement,
    declaration,
    declared_column,
    stated_run,
    words,
)
from gazetteer.data.lineage.naming import Name, digest, table_name
from gazetteer.data.lineage.readers.log import Log
from gazetteer.data.lineage.readers.times import read_time
from gazetteer.data.lineage.sql.dialects import known_dialect

_BUILT = ("model.", "seed.", "snapshot.")
_STATES = {"success": "succeeded", "error": "failed", "skipped": "skipped"}


def is_artifact(record: dict[str, Any]) -> bool:
    metadata = record.get("metadata")
    return (isinstance(metadata, dict) and "dbt_schema_version" in metadata) or {"nodes", "sources"} <= record.keys()


def is_log_line(record: dict[str, Any]) -> bool:
    return isinstance(record.get("info"), dict) and "invocation_id" in record["info"]


def read_artifact(artifact: dict[str, Any], log: Log) -> Iterator[Finding]:
    metadata = artifact.get("metadata") or {}
    at = read_time(metadata.get("generated_at")) or log.modified_at
    nodes = (artifact.get("nodes") or {}) | (artifact.get("sources") or {})
    if "results" in artifact:
        for result in artifact["results"]:
            ended = max((read_time(step.get("completed_at")) or 0 for step in result.get("timing") or ()), default=0)
            yield from _outcome(
                result.get("unique_id"), metadata.get("invocation_id"), result.get("status"), ended or at
            )
    elif "nodes" not in artifact:
        raise InputError("This dbt artifact holds no lineage. Import manifest.json and catalog.json.")
    elif all("metadata" in node for node in nodes.values()) and "exposures" not in artifact:
        yield from (found for node in nodes.values() for found in _catalogued(node, at))
    else:
        dialect = known_dialect(words(metadata.get("adapter_type"))) or log.dialect
        yield from _Manifest(nodes, at, dialect).read(artifact.get("exposures") or {})


def _outcome(node: object, invocation: object, status: object, at: float) -> Iterator[Run]:
    if words(node).startswith(_BUILT):
        label = words(invocation) or str(at)
        yield Run(label, Job(words(node), "dbt"), DBT, at, at, label=label, state=_STATES.get(words(status)))


def _folded(part: object) -> str:
    """A warehouse that folds names to upper case reports them so."""
    return words(part).lower() if words(part).isupper() else words(part)


def _catalogued(node: dict[str, Any], at: float) -> Iterator[Finding]:
    table, columns = node["metadata"], sorted(node["columns"].values(), key=lambda column: column.get("index") or 0)
    yield from declaration(
        table_name([_folded(table.get(part)) for part in ("database", "schema", "name")]),
        at,
        description=words(table.get("comment"), 20_000),
        schema=[declared_column(_folded(c.get("name")), c.get("type"), c.get("comment")) for c in columns],
    )


class _Manifest:
    def __init__(self, nodes: dict[str, Any], at: float, dialect: str | None) -> None:
        self.nodes = {key: node for key, node in nodes.items() if key.startswith((*_BUILT, "source."))}
        self.at, self.dialect = at, dialect

    def read(self, exposures: dict[str, Any]) -> Iterator[Finding]:
        for key, node in self.nodes.items():
            if not _is_ephemeral(node):
                yield from self._node(key, node)
        for key, exposure in exposures.items():
            job = _job(key, exposure)._replace(code=words(exposure.get("url")) or None)
            reads = self._parents(exposure)
            yield stated_run(digest(reads), job, DBT, self.at, reads, [])

    def _node(self, key: str, node: dict[str, Any]) -> Iterator[Finding]:
        name, job = _relation(node), _job(key, node)
        columns = (node.get("columns") or {}).values()
        yield from declaration(
            name,
            self.at,
            description=job.description,
            owner=job.owner,
            tags=[words(tag) for tag in node.get("tags") or ()],
            columns=[declared_column(c.get("name"), c.get("data_type"), c.get("description")) for c in columns],
        )
        if key.startswith("source."):
            return
        reads = self._parents(node)
        run = stated_run(digest(reads, name), job, DBT, self.at, reads, [name])
        yield run
        sql = node.get("compiled_code") or node.get("compiled_sql")
        if isinstance(sql, str) and node.get("language", "sql") == "sql":
            yield Statement(sql, key, self.at, DBT, job, session=key, dialect=self.dialect, stated=run, defines=name)

    def _parents(self, node: dict[str, Any]) -> list[Name]:
        """An ephemeral model is no table, so its parents stand in for it."""
        keys = list((node.get("depends_on") or {}).get("nodes") or ())
        for key in keys:
            if _is_ephemeral(self.nodes.get(key, {})):
                keys += [parent for parent in self.nodes[key]["depends_on"]["nodes"] if parent not in keys]
        parents = [self.nodes[key] for key in keys if key in self.nodes]
        return sorted({_relation(parent) for parent in parents if not _is_ephemeral(parent)})


def _is_ephemeral(node: dict[str, Any]) -> bool:
    return bool((node.get("config") or {}).get("materialized") == "ephemeral")


def _relation(node: dict[str, Any]) -> Name:
    parts = [node.get("database"), node.get("schema"), node.get("identifier") or node.get("alias") or node["name"]]
    quoted = re.findall(r'["`]([^"`]+)["`]', words(node.get("relation_name")))
    return table_name([_folded(part) if part in quoted else words(part).lower() for part in parts])


def _job(key: str, node: dict[str, Any]) -> Job:
    meta = ((node.get("config") or {}).get("meta") or {}) | (node.get("meta") or {})
    owner = meta.get("owner") or node.get("owner") or (node.get("source_meta") or {}).get("owner") or node.get("group")
    if isinstance(owner, dict):
        owner = owner.get("name") or owner.get("email")
    facts = words(node.get("description"), 20_000), words(owner), words(node.get("original_file_path"))
    return Job(words(key), "dbt", *(fact or None for fact in facts))


def read_log_line(record: dict[str, Any], place: str, log: Log) -> Iterator[Finding]:
    info, data = record["info"], record.get("data") or {}
    node, at = data.get("node_info") or {}, read_time(info.get("ts")) or log.modified_at
    key, invocation = words(node.get("unique_id")), words(info.get("invocation_id"))
    if info.get("name") == "AdapterRegistered":
        log.memory["adapter"] = words(data.get("adapter_name"))
    elif info.get("name") == "NodeFinished":
        yield from _outcome(key, invocation, node.get("node_status"), at)
    elif info.get("name") == "SQLQuery" and key.startswith(_BUILT):
        dialect = known_dialect(log.memory.get("adapter")) or log.dialect
        yield Statement(
            data["sql"], place, at, DBT_LOG, Job(key, "dbt"), session=f"{invocation} {key}", dialect=dialect
        )
