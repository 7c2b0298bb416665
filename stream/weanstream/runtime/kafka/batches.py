"""Kafka's record batches: https://kafka.apache.org/documentation/#recordbatch

Both client libraries decompress a whole batch at once, and librdkafka a whole fetch, so that 100 KB
on the wire can take gigabytes. Here they are read as a stream, one record and one block at a time.
They are written here too, since kafka-python spends more on a record than scoring its post takes.
"""

import gzip
import struct
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from io import BytesIO
from typing import NamedTuple, Protocol

import lz4.frame
import zstandard
from crc32c import crc32c
from kafka.codec import snappy_decode
from kafka.errors import CorruptRecordError
from kafka.record.legacy_records import LegacyRecordBatch
from kafka.record.util import encode_varint

from weanstream.posts.limits import MESSAGE_BYTES

Message = tuple[int, int, bytes | None]
"""Offset, timestamp and value. A value past the limit may be cut, but stays past the limit."""

_FRAME = struct.Struct(">qi4xb")
_HEADER = struct.Struct(">12xixIhiqqq6xi")
_UNCHECKED, _CHECKED = struct.Struct(">qiibI"), struct.Struct(">hiqqqhii")
_FRAME_BYTES, _CHECKED_FROM = 12, 21
_CODEC, _APPEND_TIME, _TRANSACTIONAL, _CONTROL = 0x07, 0x08, 0x10, 0x20
_BLOCK = 256 << 10
_LONGEST_VARINT = 10
_KEPT = 2 * MESSAGE_BYTES + 5 * _LONGEST_VARINT
"""Of one record: enough for a key and a value that are both at the limit."""


class _Stream(Protocol):
    def read(self, size: int, /) -> bytes: ...


_CODECS: dict[int, Callable[[bytes], _Stream]] = {
    0: BytesIO,
    1: lambda data: gzip.open(BytesIO(data)),  # noqa: SIM115
    2: lambda data: BytesIO(snappy_decode(data)),  # the format expands 22 times at most
    3: lambda data: lz4.frame.open(BytesIO(data)),
    4: lambda data: zstandard.ZstdDecompressor().stream_reader(data, read_across_frames=True),
}


class Batch(NamedTuple):
    next_offset: int
    leader_epoch: int
    transaction: int | None
    """The producer's id, if the batch is part of a transaction."""
    ends_transaction: bool
    messages: Iterator[Message]
    """Decoded only as they are asked for."""


def batches(fetched: bytes) -> Iterator[Batch]:
    """The whole batches of one partition's fetch. A broker may cut the last one short."""
    end = 0
    while (start := end) + _FRAME.size <= len(fetched):
        base, size, version = _FRAME.unpack_from(fetched, start)
        if (end := start + _FRAME_BYTES + size) > len(fetched):
            return
        data = fetched[start:end]
        if version < 2:  # before Kafka 0.11, or a topic held at its message.format.version
            old = ((r.offset, r.timestamp or -1, r.value) for r in LegacyRecordBatch(data, version))
            yield Batch(base + 1, -1, None, False, old)
            continue
        epoch, crc, flags, last, began, appended, producer, count = _HEADER.unpack_from(data)
        if crc != crc32c(data[_CHECKED_FROM:]):
            raise CorruptRecordError(f"the batch at offset {base} fails its checksum")
        stamp = appended if flags & _APPEND_TIME else None
        messages = _messages(data[_HEADER.size :], flags & _CODEC, count, base, began, stamp)
        transaction = producer if flags & _TRANSACTIONAL else None
        yield Batch(base + last + 1, epoch, transaction, bool(flags & _CONTROL), messages)


def _messages(
    body: bytes, codec: int, count: int, base: int, began: int, stamp: int | None
) -> Iterator[Message]:
    """They all have the broker's `stamp`, if there is one, for their time."""
    read, data, at = _CODECS[codec](body).read, b"", 0
    for _ in range(count):
        if len(data) - at < _LONGEST_VARINT:
            data, at = data[at:] + read(_BLOCK), 0
        size, at = _varint(data, at)
        end = at + size
        if end > len(data):
            data, at = _completed(data[at:], size, read), 0
            end = len(data)
        elapsed, at = _varint(data, at + 1)
        place, at = _varint(data, at)
        length, at = _varint(data, at)
        if length <= MESSAGE_BYTES:  # a longer key stands for the value, and is refused as one
            length, at = _varint(data, at + length if length > 0 else at)
        yield (
            base + place,
            stamp or began + elapsed,
            data[at : at + length] if length >= 0 else None,
        )
        at = end


def _completed(start: bytes, size: int, read: Callable[[int], bytes]) -> bytes:
    """The record that has this start and size, less what lies past `_KEPT`."""
    record = start + read(min(size, _KEPT) - len(start))
    left = size - len(record)
    while left:
        if not (skipped := read(min(left, _BLOCK))):
            raise CorruptRecordError("a batch ends inside a record")
        left -= len(skipped)
    return record


def _varint(data: bytes, at: int) -> tuple[int, int]:
    """A zigzag number, and where it ends.

    >>> _varint(b"\\xd8\\x04", 0), _varint(b"\\x01", 0)
    ((300, 2), (-1, 1))
    """
    byte = data[at]
    if byte < 0x80:
        return _SIGNED[byte], at + 1
    if (second := data[at + 1]) < 0x80:
        return _SIGNED[second * 0x80 + byte - 0x80], at + 2
    number = shift = 0
    while byte > 0x7F:
        byte = data[at]
        number |= (byte & 0x7F) << shift
        at, shift = at + 1, shift + 7
    return _signed(number), at


def _signed(zigzag: int) -> int:
    return (zigzag >> 1) ^ -(zigzag & 1)


_SIGNED = list(map(_signed, range(1 << 14)))
"""Those of one or two bytes, which nearly all are."""


def encode_batches(
    messages: Iterable[tuple[bytes, bytes]], time: int, size: int
) -> Iterator[tuple[int, bytes]]:
    """Keys and values as uncompressed batches, each with its count of records.

    A batch is at most `size` bytes, unless it is of one record.
    """
    records: list[bytes] = []
    room = size - _HEADER.size
    for key, value in messages:
        if records and room < len(key) + len(value) + 2 * _LONGEST_VARINT:
            yield len(records), _framed(records, time)
            records, room = [], size - _HEADER.size
        # No attributes, no time since the batch's, and at the end no headers.
        fields = _zigzag(len(records)), _zigzag(len(key)), key, _zigzag(len(value)), value
        record = b"\0\0%b%b%b%b%b\0" % fields
        records.append(record := _zigzag(len(record)) + record)
        room -= len(record)
    if records:
        yield len(records), _framed(records, time)


def _framed(records: list[bytes], time: int) -> bytes:
    no_producer, count = (-1, -1, -1), len(records)
    checked = b"".join([_CHECKED.pack(0, count - 1, time, time, *no_producer, count), *records])
    size = _CHECKED_FROM + len(checked) - _FRAME_BYTES
    return _UNCHECKED.pack(0, size, 0, 2, crc32c(checked)) + checked


@lru_cache(1 << 13)
def _zigzag(number: int) -> bytes:
    encoded = bytearray()
    encode_varint(number, encoded.append)
    return bytes(encoded)
