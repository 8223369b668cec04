"""Schema change: the newest columns against those that the monitor first saw, or that a person accepted."""

from collections.abc import Iterable

from sqlalchemy import select

from gazetteer.core.display import plural
from gazetteer.core.monitors.watching import Verdict, Watch, passes_if
from gazetteer.data.clusters.schemas import samples_of
from gazetteer.data.monitors.evidence import Evidence
from gazetteer.data.tables import versions

_NAMED = 8
#: A text format's types are guessed from each file's values. Only a change between these families is no accident.
_FAMILIES = {"int": "number", "uint": "number", "double": "number", "float": "number", "decimal": "number"}
_FAMILIES |= {"date": "time", "timestamp": "time", "string": "text", "large_string": "text", "bool": "boolean"}


def judge_schema(watch: Watch, evidence: Evidence) -> Verdict:
    if not (schemas := _newest_schemas(evidence)):
        return Verdict("waiting", "Its columns have not been read yet.")
    usual: dict[str, str] = dict(watch.memory) if watch.memory and not watch.accepting else schemas[-1]
    changes = next(filter(None, (_changes(usual, schema) for schema in schemas[-1 if watch.accepting else 0 :])), "")
    # A column that has only been empty shows its type later.
    usual = {name: kind or ("" if changes else schemas[-1].get(name, "")) for name, kind in usual.items()}
    return Verdict(
        passes_if(not changes),
        changes or f"It has the same {plural(len(usual), 'column')} as before.",
        memory=list(usual.items()),
        expectation=f"Its {plural(len(usual), 'column')} should keep their names and types.",
    )


def _newest_schemas(evidence: Evidence) -> list[dict[str, str]]:
    """Types by column, of each shard of the newest version that was read. An unknown type is blank."""
    dataset, connection = evidence.dataset, evidence.connection
    if dataset.storage == "internal":
        query = select(versions.c["columns"]).filter_by(dataset_id=dataset.id).order_by(versions.c.id.desc())
        return [
            {column["name"]: column["type"] for column in columns} for columns in connection.scalars(query.limit(1))
        ]
    samples = [sample for sample in samples_of(connection, dataset.id) if sample.columns]
    newest = {file.id for version in evidence.versions[-1:] for file in version.files}
    profile = evidence.snapshots[-1].profile if evidence.snapshots else None
    empty = {column.name for column in profile.columns if column.nulls == profile.rows} if profile else set()
    schemas = []
    for sample in [sample for sample in samples if sample.id in newest] or samples[-1:]:
        guessed = {column["name"]: _family(column["type"]) for column in sample.columns or ()}
        schemas.append({name: kind or ("" if name in empty else guessed[name]) for name, kind in sample.signature})
    return schemas


def _family(type_name: str) -> str:
    return next((family for start, family in _FAMILIES.items() if type_name.startswith(start)), "")


def _changes(before: dict[str, str], after: dict[str, str]) -> str:
    retyped = (name for name, kind in after.items() if kind and before.get(name) and before[name] != kind)
    changes = {
        "Removed": _listed(name for name in before if name not in after),
        "Added": _listed(name for name in after if name not in before),
        "Changed type": _listed(f"{name} ({before[name][:60]} to {after[name][:60]})" for name in retyped),
    }
    return " ".join(f"{change}: {names}." for change, names in changes.items() if names)


def _listed(names: Iterable[str]) -> str:
    found = [name[:200] for name in names]
    return ", ".join(found[:_NAMED]) + (f" and {len(found) - _NAMED:,} more" if found[_NAMED:] else "")
