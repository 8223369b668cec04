"""Lakes of many kinds of layout that change at random, and what a catalog says of one."""

import os
import shutil
import string

from sqlalchemy import select

from gazetteer.data.db_schema.catalog_tables import datasets, members, skipped_files
from gazetteer.data.db_schema.cluster_tables import clusters

_NAMES = ["ann", "bob", "cyd", "dee", "eve", "fay", "gus"]
_LAYOUTS = [
    "sales/2024-01-{day:02}.csv",
    "sales/2024-01-{day:02}.csv.gz",
    "hive/region={name}/dt=2024-02-{day:02}/part-{few:05}.parquet",
    "hive/region=__HIVE_DEFAULT_PARTITION__/dt=2024-02-{day:02}/part-{few:05}.parquet",
    "2024-03-0{few}/{name}.csv",
    "ligue-{few}/season-20{day:02}.csv",
    "players/{name}/gw.csv",
    "shops/{name}/exports/stock.csv",
    "stations/{code}.csv",
    "uploads/{random}.json",
    "delta/part-{day}.parquet",
    "delta/_delta_log/{few:020}.json",
    "photos/{name}/{day}.png",
    "photos/{name}/labels.csv",
    "maps/roads.{shape}",
    "apps/shop.db{journal}",
    "{name}.csv",
    "{name} copy/README.md",
    "{name} copy/{name}.csv",
    "code/{name}.py",
    "code/.git/{name}",
]


def random_path(chance):
    return chance.choice(_LAYOUTS).format(
        day=chance.randint(1, 12),
        few=chance.randint(1, 3),
        name=chance.choice(_NAMES),
        code="".join(chance.choices(string.ascii_uppercase, k=3)),
        random="".join(chance.choices("xyzXYZ0123", k=8)),
        shape=chance.choice(["shp", "dbf", "shx"]),
        journal=chance.choice(["", "-wal", "-shm"]),
    )


def add_files(folder, chance, count):
    paths = [folder / random_path(chance) for _ in range(count)]
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("x" * chance.randint(1, 99))
    return paths


def change_at_random(folder, chance):
    """Returns the paths that file-system events would name."""
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    file = chance.choice(files)
    target = file.parent if chance.random() < 0.3 and file.parent != folder else file
    match chance.choice(["add", "add", "rewrite", "remove", "rename"]):
        case "add":
            return add_files(folder, chance, 3)
        case "rewrite":
            before = file.stat()
            file.write_text("y" * before.st_size)
            os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
            return [file]
        case "remove":
            (shutil.rmtree if target.is_dir() else os.unlink)(target)
            return [target]
    renamed = target.with_name(f"{chance.choice(_NAMES)}_{target.name}")
    return [] if renamed.exists() else [target, target.rename(renamed)]


def catalog_of(home):
    """All that a listing decides, without ids and times of scans."""
    is_listed = (datasets.c.state == "live") & datasets.c.gone_at.is_(None)
    entry = datasets.c["path", "name", "kind", "storage", "members", "size", "stamp", "readers"]
    outline = clusters.c["dimensions", "calendar", "words", "slices"]
    member = members.c["path", "size", "modified_at", "stamp", "coordinates", "position"]
    queries = [
        select(*entry, *outline).outerjoin_from(datasets, clusters).where(is_listed),
        select(*member, datasets.c.path).join_from(members, datasets).where(is_listed),
        select(*skipped_files.c["path", "reason", "stamp"]),
    ]
    with home.read() as connection:
        return sorted(str(tuple(row)) for query in queries for row in connection.execute(query))
