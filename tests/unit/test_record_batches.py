"""Reading and writing Kafka's record batches, against those that kafka-python builds."""

import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from kafka.errors import CorruptRecordError
from kafka.record import MemoryRecordsBuilder

from weanstream.posts.limits import MESSAGE_BYTES
from weanstream.runtime.kafka import batches as module
from weanstream.runtime.kafka.batches import batches, encode_batches

CODECS = {"none": 0, "gzip": 1, "snappy": 2, "lz4": 3, "zstd": 4}
BYTES = st.none() | st.binary(max_size=300)
HEADERS = st.lists(st.tuples(st.text(max_size=5), st.binary(max_size=40)), max_size=2)


def built(records, codec=0, version=2) -> bytes:
    builder = MemoryRecordsBuilder(version, codec, 1 << 30)
    for record in records:
        builder.append(*record)
    builder.close()
    return bytes(builder.buffer())


def read(data):
    return [message for batch in batches(data) for message in batch.messages]


@settings(max_examples=150)
@given(
    st.lists(st.tuples(st.integers(0, 1 << 45), BYTES, BYTES, HEADERS), min_size=1, max_size=20),
    st.sampled_from(list(CODECS.values())),
    st.integers(10, 400),
    st.integers(0, 60),
)
def test_every_record_is_read_wherever_blocks_and_fetches_end(records, codec, block, cut):
    data = built(records, codec)
    expected = [(offset, time, value) for offset, (time, _, value, _) in enumerate(records)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(module, "_BLOCK", block)
        assert read(data + data + data[:cut]) == expected * 2


@pytest.mark.parametrize("codec", ["gzip", "lz4", "zstd"])
def test_a_huge_record_is_cut_and_never_held_whole(codec):
    huge, longest = bytes(24 << 20), b"x" * MESSAGE_BYTES
    records = [(None, huge), (huge, b"v"), (longest, longest), (None, b"behind")]
    data = built([(1, *each, [("h", huge[: 3 << 20])]) for each in records], CODECS[codec])

    tracemalloc.start()
    values = [value for *_, value in read(data)]
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    assert min(map(len, values[:2])) > MESSAGE_BYTES
    assert values[2:] == [longest, b"behind"]
    assert peak < 16 << 20


def test_the_formats_before_kafka_0_11_are_read():
    assert read(built([(5, b"k", b"v")], version=1)) == [(0, 5, b"v")]
    assert read(built([(None, None, b"v")], version=0)) == [(0, -1, b"v")]


def test_a_damaged_batch_is_refused():
    with pytest.raises(CorruptRecordError, match="checksum"):
        read(built([(1, None, b"value")]).replace(b"value", b"valve"))


@settings(max_examples=100)
@given(st.lists(st.tuples(st.binary(), st.binary(max_size=300)), max_size=80), st.integers(0, 9000))
def test_encoded_batches_are_the_librarys_and_keep_to_their_size(messages, size):
    left = [(1_700_000_000_000, key, value) for key, value in messages]
    for count, batch in encode_batches(messages, 1_700_000_000_000, size):
        assert batch == built(left[:count])
        assert count == 1 or len(batch) <= size
        left = left[count:]
    assert not left
