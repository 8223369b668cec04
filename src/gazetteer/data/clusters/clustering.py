"""Sorts a source's members into clusters: by their paths, and then by the rules that
correct that.
"""

from functools import partial
from itertools import filterfalse
from typing import Any

import polars as pl
from sqlalchemy import Row

from gazetteer.core.patterns.families import dimensions_in, place_in_families
from gazetteer.core.patterns.path_batches import ONE_KEY, PathBatches, at, folder_of, with_rows
from gazetteer.data.clusters import cluster_names
from gazetteer.data.clusters.cluster_dimensions import Cluster, dimensions_from, dimensions_text
from gazetteer.data.clusters.split_merge_rules import apply_rules, is_about_names, varying_names
from gazetteer.data.sources.files.triage import FILE

#: Raise it when the same listing would be grouped otherwise.
GROUPING_VERSION = 5
#: The columns that say which cluster a member is in. All are null for one outside any.
OF_CLUSTER = {
    "cluster": pl.UInt64,
    "cluster_path": pl.String,
    "cluster_name": pl.String,
    "dimensions": pl.String,
}
_CLUSTER, _CLUSTER_PATH, _PATH = pl.col("cluster"), pl.col("cluster_path"), pl.col("path")
_FAMILY = ["family", "pattern", "recipe"]


def group(batches: PathBatches, location: str, rules: list[Row[Any]]) -> pl.Series:
    """Adds `OF_CLUSTER`, `coordinates`, `position`, and `ruled`: whether a rule placed the member.

    Returns the paths of all clusters. `cluster` is the hash of that path.
    """
    root = location.rstrip("/")
    batches.change(partial(_with_relative_paths, root))
    place_in_families(batches, varying_names(rules, root), root)
    batches.change(_with_parts_placed)
    found = batches.survey("clusters", [*_FAMILY, "part"], _count_parts, partial(_clusters, root))
    batches.apply(found, _in_clusters)
    batches.change(lambda members: members.drop(_FAMILY))
    _follow_rules(batches, list(filterfalse(is_about_names, rules)))
    paths = batches.survey("paths", ["path", "cluster", "cluster_path"], _claims, _distinct_paths)
    batches.apply(paths, _with_distinct_paths)
    batches.change(_in_place)
    return paths.rows["cluster_path"] if paths.rows.height else pl.Series(dtype=pl.String)


def _with_relative_paths(root: str, members: pl.DataFrame) -> pl.DataFrame:
    """A sheet's or table's name never varies: the files are grouped, each by its first row."""
    is_grouped, file = ~pl.col("alone"), _PATH
    if members["part"].count():
        is_grouped, file = is_grouped & FILE.is_first_distinct(), FILE
    relative = pl.when(is_grouped).then(file.str.strip_prefix(root)).otherwise(pl.lit(""))
    return members.with_columns(relative=relative).drop("alone")


def _with_parts_placed(members: pl.DataFrame) -> pl.DataFrame:
    if members["part"].count():
        members = members.with_columns(
            pl.col(*_FAMILY, "coordinates", "position").first().over(FILE)
        )
    unknown = (pl.lit(None, kind).alias(name) for name, kind in OF_CLUSTER.items())
    return members.with_columns(*unknown, ruled=False)


def _count_parts(members: pl.DataFrame) -> pl.DataFrame:
    parts = members.drop_nulls("family").group_by("part", key="family")
    return parts.agg(pl.len(), pl.col("pattern", "recipe").first())


def _clusters(root: str, counts: pl.DataFrame) -> pl.DataFrame:
    """Each part of a family's files is a cluster of its own."""
    parts = counts.group_by("key", "part", "pattern", "recipe").agg(pl.col("len").sum())
    parts = parts.filter((pl.col("len") > 1) | (pl.len().over("key") == 1)).with_columns(
        cluster=pl.struct("key", "part").hash(),
        cluster_path=pl.concat_str(
            root + pl.col("pattern"), "part", separator="#", ignore_nulls=True
        ),
    )
    names = map(cluster_names.name_of, parts["cluster_path"])
    return parts.with_columns(
        cluster_name=pl.Series(names, dtype=pl.String),
        dimensions=pl.Series(map(_dimensions, parts["recipe"]), dtype=pl.String),
    ).select("key", "part", *OF_CLUSTER)


def _dimensions(recipe: str) -> str:
    return dimensions_text((one.name, one.kind) for one in dimensions_in(recipe))


def _in_clusters(members: pl.DataFrame, clusters: pl.DataFrame) -> pl.DataFrame:
    return members.drop(list(OF_CLUSTER)).join(
        clusters.rename({"key": "family"}),
        on=["family", "part"],
        how="left",
        nulls_equal=True,
        maintain_order="left",
    )


def _follow_rules(batches: PathBatches, rules: list[Row[Any]]) -> None:
    """The members of the clusters that rules name are taken together, in memory."""
    if not rules:
        return
    entries = [entry for rule in rules for entry in rule.entries]
    is_anchor = _PATH.is_in([entry["member"] for entry in entries])
    is_named = is_anchor | _CLUSTER_PATH.is_in([entry["path"] for entry in entries])
    # An anchor outside any cluster stands for itself.
    key = pl.coalesce(_CLUSTER, pl.when(is_anchor).then(_PATH.hash()))

    def entries_in(members: pl.DataFrame) -> pl.DataFrame:
        return members.select(key=key, is_named=is_named).drop_nulls("key").unique()

    def members_of(members: pl.DataFrame, named: pl.DataFrame) -> pl.DataFrame:
        return members.filter(key.is_in(named["key"].implode())).with_columns(ONE_KEY)

    named = batches.survey(
        "ruled entries",
        ["path", "cluster", "cluster_path"],
        entries_in,
        lambda found: found.filter("is_named").unique(),
    )
    columns = ["path", "part", *OF_CLUSTER, "coordinates", "position", "ruled"]
    placed = batches.survey("rules", columns, members_of, partial(_by_rules, rules), given=named)
    batches.apply(placed, _as_ruled)


def _by_rules(rules: list[Row[Any]], members: pl.DataFrame) -> pl.DataFrame:
    before = members.select(list(OF_CLUSTER)).drop_nulls().unique("cluster", maintain_order=True)
    clusters = [Cluster(path, name, dimensions_from(text)) for _, path, name, text in before.rows()]
    numbers = before.select("cluster").with_row_index("number")
    members = members.join(numbers, on="cluster", how="left", maintain_order="left")
    members = members.select("path", "part", "coordinates", "position", "ruled", cluster="number")
    ruled = apply_rules(members, clusters, rules).filter("ruled").rename({"cluster": "number"})
    keys = [*before["cluster"], *range(before.height, len(clusters))]
    rows = [
        (key, one.path, one.name, dimensions_text(one.dimensions))
        for key, one in zip(keys, clusters, strict=True)
    ]
    after = pl.DataFrame(rows, OF_CLUSTER, orient="row").with_row_index("number")
    return ruled.join(after, on="number", how="left").select(
        ONE_KEY, *at(FILE), "path", *OF_CLUSTER, "coordinates", "ruled"
    )


def _as_ruled(members: pl.DataFrame, placed: pl.DataFrame) -> pl.DataFrame:
    rows = members.select("path").with_row_index("row").join(placed, on="path")
    return with_rows(members, rows.select("row", *OF_CLUSTER, "coordinates", "ruled"))


def _claims(members: pl.DataFrame) -> pl.DataFrame:
    """Each cluster with its first member, and the files whose names look like a pattern."""
    grouped = members.drop_nulls("cluster").unique("cluster", keep="first")
    loose = members.filter(_CLUSTER.is_null()).filter(_PATH.str.contains(r"\{|\]$"))
    claims = pl.concat([grouped, loose.with_columns(cluster_path=_PATH)])
    return claims.with_columns(key=_CLUSTER_PATH.hash())


def _distinct_paths(claims: pl.DataFrame) -> pl.DataFrame:
    claims = claims.sort(_CLUSTER.is_not_null(), "path").unique(
        ["key", "cluster"], keep="first", maintain_order=True
    )
    turn = pl.int_range(1, pl.len() + 1).over("key")
    numbered = (
        pl.when(turn > 1).then(pl.format("{} ({})", _CLUSTER_PATH, turn)).otherwise(_CLUSTER_PATH)
    )
    return claims.select("key", "cluster", cluster_path=numbered).drop_nulls("cluster")


def _with_distinct_paths(members: pl.DataFrame, paths: pl.DataFrame) -> pl.DataFrame:
    path = _CLUSTER.replace_strict(paths["cluster"], paths["cluster_path"], default=None)
    return members.with_columns(cluster_path=path)


def _in_place(members: pl.DataFrame) -> pl.DataFrame:
    is_grouped = _CLUSTER.is_not_null()
    return members.with_columns(
        cluster=pl.when(is_grouped).then(_CLUSTER_PATH.hash()),
        coordinates=pl.when(is_grouped).then("coordinates"),
        position=pl.when(is_grouped).then(pl.coalesce("position", "modified_at")).fill_null(0.0),
    )


def count_in_folders(members: pl.DataFrame) -> pl.DataFrame:
    """Takes `path` and `cluster_path`, and gives the evidence for `filled_folders`.

    A row without a cluster counts all the members below a folder.
    """
    sizes = members.drop_nulls("cluster_path").group_by("cluster_path").len()
    own = pl.Series(map(cluster_names.folder_of, sizes["cluster_path"]), dtype=pl.String)
    counts = [sizes.with_columns(folder=own, key=own.hash())]
    level = members.group_by(folder=folder_of(_PATH)).len()
    while level.height:
        counts.append(level.select("len", key=pl.col("folder").hash()))
        level = level.filter(pl.col("folder").str.contains("/", literal=True))
        level = level.group_by(folder_of(pl.col("folder"))).agg(pl.col("len").sum())
    return pl.concat(counts, how="diagonal")


def filled_folders(counts: pl.DataFrame) -> pl.DataFrame:
    """A cluster also goes by its folder, if it is the only one there and has most of the folder's
    files. Returns the `path` and `folder` of those.
    """
    inside = counts.filter(_CLUSTER_PATH.is_null()).group_by("key").agg(inside=pl.col("len").sum())
    sizes = (
        counts.drop_nulls("cluster_path")
        .group_by("key", "cluster_path", "folder")
        .agg(pl.col("len").sum())
    )
    return (
        sizes.filter(pl.len().over("key") == 1, pl.col("folder") != "")
        .join(inside, on="key", how="left")
        .filter(2 * pl.col("len") > pl.col("inside").fill_null(0))
        .select("folder", path="cluster_path")
    )
