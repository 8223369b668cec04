import gzip
import random

import pytest
from google.protobuf.descriptor_pb2 import FileDescriptorSet
from google.protobuf.message_factory import GetMessageClass

from gazetteer.data.formats.format_errors import NotDataError
from gazetteer.data.formats.protobuf.descriptors import types_in
from gazetteer.data.formats.protobuf.proto_compiler import compile_definitions
from gazetteer.data.formats.protobuf.wire import _masked_crc
from tests.support.records import delimited, tfrecord

DEFINITIONS = {
    "shop/people.proto": """
        syntax = "proto3"; package shop;
        message Buyer { string planet = 1; int32 age = 2; }
        message Note { string title = 1; string body = 2; }
        message Tree { repeated Tree children = 1; double weight = 2; }
    """,
    "shop/orders.proto": """
        syntax = "proto3"; package shop;
        import "shop/people.proto"; import "google/protobuf/timestamp.proto";
        // One purchase.
        message Order {
          int64 id = 1;  // Ours, not the shop's.
          Buyer buyer = 2;
          double total = 3;
          enum State { OPEN = 0; PAID = 1; }
          State state = 4;
          map<string, int32> items = 5;
          google.protobuf.Timestamp at = 6;
          string pin = 7 [debug_redact = true];
        }
        message Feed { string source = 1; repeated Order orders = 2; }
    """,
}


@pytest.fixture(scope="module")
def compiled():
    ((content, _),) = compile_definitions(
        {name: text.encode() for name, text in DEFINITIONS.items()}, list(DEFINITIONS)
    ).sets
    return content


@pytest.fixture(scope="module")
def classes(compiled):
    return {one.descriptor.name: GetMessageClass(one.descriptor) for one in types_in(compiled)}


@pytest.fixture(scope="module")
def orders(classes):
    common = {
        "buyer": {"planet": "zaphod", "age": 42},
        "items": {"tea": 2},
        "at": {"seconds": 86400},
    }
    return [classes["Order"](id=n, total=n / 4, state=n % 2, **common) for n in range(300)]


def serialised(messages):
    return [message.SerializeToString() for message in messages]


def test_the_checksum_is_crc32c_as_tensorflow_masks_it():
    check = 0xE3069283  # the published CRC-32C of these digits
    assert _masked_crc(b"123456789") == ((check >> 15 | check << 17) + 0xA282EAD8) % 2**32


@pytest.mark.parametrize(
    "frame", [delimited, tfrecord, lambda records: gzip.compress(tfrecord(records))]
)
def test_records_are_read_through_their_type(saved, compiled, orders, frame):
    result = saved(frame(serialised(orders)), "blob", descriptor_sets=(compiled,))
    table, first = result.table, result.rows[0]
    assert (table.details.message_type, table.rows, table.problems) == ("shop.Order", 300, [])
    assert (first["id"], first["state"], first["items"], first["at"].day) == (
        0,
        "OPEN",
        [("tea", 2)],
        2,
    )
    assert (table.description, table.column_descriptions) == (
        "One purchase.",
        {"id": "Ours, not the shop's."},
    )
    assert table.details.sensitive_columns == {"pin": "shop.Order.pin"}


def test_one_message_that_wraps_a_list_has_a_row_for_each_item(saved, compiled, classes, orders):
    result = saved(
        classes["Feed"](source="till", orders=orders).SerializeToString(),
        "blob",
        descriptor_sets=(compiled,),
    )
    assert (result.table.details.framing, result.table.rows, result.rows[7]["orders"]["id"]) == (
        "message",
        300,
        7,
    )


def test_a_recursive_type(saved, compiled, classes):
    tree = {"weight": 1.5}
    for _ in range(20):
        tree = {"weight": 2.5, "children": [tree]}
    result = saved(
        tfrecord(serialised([classes["Tree"](**tree)])), "blob", descriptor_sets=(compiled,)
    )
    assert (result.table.details.message_type, result.rows[0]["children"][0]["weight"]) == (
        "shop.Tree",
        2.5,
    )


def test_unknown_fields_lower_the_score(saved, compiled, orders):
    plain = serialised(orders)
    extended = [record + b"\xca\x3e\x0e" + b"x" * 14 for record in plain]
    full, partial = (
        saved(delimited(one), "blob", descriptor_sets=(compiled,)).table.details
        for one in (plain, extended)
    )
    assert partial.message_type == "shop.Order"
    assert partial.message_types[0].score < full.message_types[0].score - 0.1
    assert "1 unknown, with 3" in partial.message_types[0].evidence


def test_records_of_no_registered_type_are_counted_and_say_so(saved, compiled):
    content = tfrecord([b"\x0d\0\0\x80?\x4a\x03abc"] * 5)
    for sets, said in (((), "unknown"), ((compiled,), "No registered message type fits")):
        result = saved(content, "blob", descriptor_sets=sets)
        assert (
            result.table.rows,
            result.types,
            "message_type" in result.table.details.stored(),
        ) == (
            5,
            {},
            False,
        )
        assert said in result.problems


def test_a_cut_file_keeps_its_whole_records(saved, compiled, orders):
    result = saved(delimited(serialised(orders))[:-5], "blob", descriptor_sets=(compiled,))
    assert (result.table.rows, result.problems) == (299, "Its last record is cut off or damaged.")


def test_random_bytes_are_not_protobuf(saved, compiled):
    generator = random.Random(3)
    for size in [300, 5000, 100_000] * 40:
        with pytest.raises(NotDataError):
            saved(generator.randbytes(size), "blob", descriptor_sets=(compiled,))


def test_a_broken_definition_costs_no_other(compiled):
    files = {name: text.encode("utf-16") for name, text in DEFINITIONS.items()} | {
        "bad.proto": b"message {"
    }
    alone = FileDescriptorSet(file=FileDescriptorSet.FromString(compiled).file[-1:])
    files |= {"junk.desc": b"\xff\xff", "alone.desc": alone.SerializeToString()}
    result = compile_definitions(files, list(files))
    assert {row["name"] for _, rows in result.sets for row in rows} >= {"shop.Order", "shop.Buyer"}
    assert [problem.split(":")[0] for problem in result.problems] == [
        "junk.desc",
        "alone.desc",
        "bad.proto",
    ]
    assert "--include_imports" in result.problems[1]


def test_the_error_is_told_and_not_the_compilers_remark_on_a_missing_syntax_line():
    result = compile_definitions(
        {"old.proto": b"message Old { optional Nope a = 1; }"}, ["old.proto"]
    )
    assert ['"Nope" is not defined' in problem for problem in result.problems] == [True]


@pytest.fixture
def folders(tmp_path, orders):
    for name, text in DEFINITIONS.items():
        (tmp_path / "protos" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "protos" / name).write_text(text)
    (tmp_path / "lake").mkdir()
    (tmp_path / "lake/dump").write_bytes(delimited(serialised(orders)))
    return tmp_path / "protos", tmp_path / "lake"


def test_registering_and_marking_from_the_command_line(cli, folders):
    protos, lake = folders

    def shown():
        cli.json("data", "scan", lake)
        return cli.json("data", "show", "dump")

    assert (shown()["rows"], shown()["columns"]) == (300, [])
    assert cli.json("data", "proto", "add", protos).items() >= {"types": 5, "files_due": 1}.items()
    assert shown()["description"] == "One purchase." and "zaphod" in str(shown())
    cli.json("data", "proto", "mark", "Buyer")
    assert "zaphod" not in str(shown()) and not shown()["columns"][0]["sensitive"]
    cli.json("data", "proto", "mark", "shop.Order")
    assert shown()["columns"][0]["sensitive"] and "PAID" not in str(shown())
    assert "Did you mean 'shop.Order'" in cli("data", "proto", "mark", "shop.Ordre").err
    cli.json("data", "proto", "remove", protos)
    assert shown()["columns"] == []
    assert (
        cli("data", "proto", "add", lake).code
        == cli("data", "proto", "add", lake / "absent").code
        == 2
    )


def test_the_api(client, folders):
    location = {"location": str(folders[0] / "shop")}
    assert client.post("/api/data/proto/definitions", json=location).json()["types"] == 5
    assert (
        client.put("/api/data/proto/types/Order", json={"sensitive": True}).json()["subject"]
        == "shop.Order"
    )
    page = client.get("/api/data/proto/types", params={"limit": 1, "offset": 3}).json()
    assert (page["total"], page["types"]) == (
        5,
        [
            location
            | {"name": "shop.Order", "fields": 7, "description": "One purchase.", "sensitive": True}
        ],
    )
    assert [
        client.delete("/api/data/proto/definitions", params=location).status_code for _ in "12"
    ] == [200, 404]
