"""A bucket's inventory and event messages."""

import gzip
import io
import json
import time
from contextlib import closing
from urllib.parse import quote_plus

import pyarrow as pa
import pytest
from pyarrow import orc, parquet
from sqlalchemy import select

from gazetteer.core.errors import InputError
from gazetteer.data.db_schema.catalog_tables import sources
from gazetteer.data.scan import relisting
from gazetteer.data.scan.run_scan import scan
from gazetteer.data.scan.watched_sources import take_messages
from gazetteer.data.sources.files import s3_events
from gazetteer.data.sources.locations import parse_location, place_of
from tests.support.aws import running_aws, s3_event
from tests.support.random_lakes import catalog_of

KEYS = ["raw/a b+é%20.csv", "raw/kept.csv", "raw/old.csv", "rawer/other.csv"]
SCHEMA = "Bucket, Key, VersionId, IsLatest, IsDeleteMarker, Size, LastModifiedDate, ETag"
NAMES = "bucket key version_id is_latest is_delete_marker size last_modified_date e_tag"


@pytest.fixture(scope="module")
def aws():
    with running_aws("events") as server:
        server.s3.create_bucket(Bucket="reports")
        for key in KEYS:
            server.s3.put_object(Bucket="events", Key=key, Body=b"a\n1\n")
        yield server


def report(aws, format, day, **changes):
    """Of the bucket as it is, with an older version and a deleted object besides."""
    items = aws.s3.list_objects_v2(Bucket="events")["Contents"]
    moment = items[0]["LastModified"]
    rows = [
        *(
            (one["Key"], True, False, one["Size"], one["LastModified"], one["ETag"][1:-1])
            for one in items
        ),
        ("raw/kept.csv", False, False, 99, moment, "old"),
        ("raw/deleted.csv", True, True, None, moment, None),
        ("raw/deleted.csv", False, False, 5, moment, "old"),
    ]
    content, schema = io.BytesIO(), SCHEMA
    if format == "CSV":
        lines = [
            f'"events","{quote_plus(key)}","v","{str(latest).lower()}","{str(marker).lower()}",'
            f'"{size or ""}","{at:%Y-%m-%dT%H:%M:%S.000Z}","{tag or ""}"\n'
            for key, latest, marker, size, at, tag in rows
        ]
        content.write(gzip.compress("".join(lines).encode()))
    else:
        records = [
            dict(zip(NAMES.split(), ("events", key, "v", *rest), strict=True))
            for key, *rest in rows
        ]
        table, schema = pa.Table.from_pylist(records), f"struct<{NAMES.replace(' ', ':x,')}:x>"
        table = table.set_column(6, "last_modified_date", table[6].cast(pa.timestamp("ms")))
        (parquet if format == "Parquet" else orc).write_table(table, content)
    aws.s3.put_object(Bucket="reports", Key=f"events/daily/data/{day}", Body=content.getvalue())
    manifest = {
        "sourceBucket": "events",
        "creationTimestamp": str(int(time.time() * 1000)),
        "fileFormat": format,
        "fileSchema": schema,
        "files": [{"key": f"events/daily/data/{day}"}],
    }
    key = f"events/daily/2026-01-{day:02}T01-00Z/manifest.json"
    aws.s3.put_object(Bucket="reports", Key=key, Body=json.dumps(manifest | changes))


def scanned(lake, aws):
    options = aws.options | {"inventory": "s3://reports/events/daily/"}
    return scan(lake.home, ["s3://events/raw"], options=options, list_only=True).sources[0]


def names(lake):
    return {entry.name for entry in lake.entries().values()}


def test_each_format_of_inventory_equals_a_listing_and_a_bad_one_changes_nothing(lake, aws):
    scan(lake.home, ["s3://events/raw"], options=aws.options, list_only=True)
    listed = catalog_of(lake.home)
    for day, format in enumerate(["CSV", "Parquet", "ORC"], 1):
        report(aws, format, day)
        assert (scanned(lake, aws).error, catalog_of(lake.home)) == (None, listed)
    faults = {
        "of the bucket other": {"sourceBucket": "other"},
        "Size and Last modified": {"fileSchema": "Bucket, Key"},
        "inventory's file s3://reports/lost": {"files": [{"key": "lost"}]},
        "no manifest": {"files": None},
    }
    for said, fault in faults.items():
        report(aws, "CSV", 4, **fault)
        assert said in scanned(lake, aws).error
    report(aws, "CSV", 4)
    for said, content in {
        "it is empty": b"",
        "names 8 fields, but line 2 has 1": gzip.compress(b"\nevents;a.csv;12"),
        "line 1 gives '1,200' as a size": gzip.compress(b'events,a.csv,,,,"1,200",,'),
    }.items():
        aws.s3.put_object(Bucket="reports", Key="events/daily/data/4", Body=content)
        assert said in scanned(lake, aws).error
    assert catalog_of(lake.home) == listed


def test_messages_of_any_form_and_order_outlast_an_older_report(lake, aws, monkeypatch):
    monkeypatch.setattr(s3_events, "WAIT_SECONDS", 0)
    monkeypatch.setattr(s3_events, "_HIDDEN_SECONDS", 0)
    monkeypatch.setattr(s3_events, "_GATHERING_SECONDS", 0)
    report(aws, "CSV", 5)
    scanned(lake, aws)
    for key in ("raw/x y+.csv", "raw/sns.csv", "raw/bridge+1.csv"):
        aws.s3.put_object(Bucket="events", Key=key, Body=b"a\n1\n")
    aws.s3.delete_object(Bucket="events", Key="raw/old.csv")
    bridged = {"bucket": {"name": "events"}, "object": {"key": "raw/bridge+1.csv"}}
    messages = [
        *[s3_event("events", "raw/x+y%2B.csv")] * 2,
        {"Type": "Notification", "Message": json.dumps(s3_event("events", "raw/sns.csv"))},
        {"source": "aws.s3", "detail-type": "Object Created", "detail": bridged},
        s3_event("events", "raw/old.csv"),
        s3_event("events", "raw/kept.csv", "ObjectRemoved:Delete"),
        s3_event("events", "rawer/other.csv"),
        {"Service": "Amazon S3", "Event": "s3:TestEvent"},
        "someone else's",
    ]
    for message in messages:
        aws.sqs.send_message(QueueUrl=aws.queue, MessageBody=json.dumps(message))
    with lake.home.read() as connection:
        source = connection.execute(select(sources)).one()
    place = place_of(lake.home, source.location, source.kind, source.options)
    with closing(s3_events.EventQueue(place)) as queue:
        with monkeypatch.context() as broken, pytest.raises(ZeroDivisionError):
            broken.setattr(relisting, "record_listing", lambda *_, **__: 1 / 0)
            take_messages(lake.home, [source], queue)
        take_messages(lake.home, [source], queue)
        assert [message.objects for message in queue.receive()] == [None]
    now = {"a b+é%20.csv", "kept.csv", "x y+.csv", "sns.csv", "bridge+1.csv"}
    assert names(lake) == now
    assert (scanned(lake, aws).error, names(lake)) == (None, now)


@pytest.mark.parametrize(
    ("location", "options"),
    [
        ("/lake", {"queue": "https://q/1/a"}),
        ("s3://b", {"queue": "a"}),
        ("s3://b?inventory=/x", {}),
    ],
)
def test_a_wrong_option_is_refused(location, options):
    with pytest.raises(InputError, match="The option"):
        parse_location(location, options)
