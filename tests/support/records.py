"""Serialised protobuf messages, joined as files hold them."""

from google.protobuf.internal.encoder import _VarintBytes

from gazetteer.data.formats.protobuf.wire import _masked_crc


def delimited(records):
    return b"".join(_VarintBytes(len(record)) + record for record in records)


def tfrecord(records):
    def checked(data):
        return data + _masked_crc(data).to_bytes(4, "little")

    return b"".join(
        checked(len(record).to_bytes(8, "little")) + checked(record) for record in records
    )
