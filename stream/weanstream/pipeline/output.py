"""The published records, as frames whose columns are the JSON fields."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from weanstream.methods.shares import Estimator
from weanstream.records import EMOTIONS, LABELS, iso_time

DECIMALS = 4


def post_records(scored: pl.DataFrame, model: str) -> pl.DataFrame:
    return scored.select(
        pl.lit("post").alias("type"),
        "id",
        iso_time(pl.col("time")).alias("created_at"),
        "events",
        pl.struct(EMOTIONS).alias("emotions"),
        "neutral",
        "label",
        "spam",
        pl.lit(model).alias("model"),
        pl.col("^labelled_by$"),
    )


def round_shares(shares: NDArray[np.floating]) -> NDArray[np.float64]:
    """Rounded so that each row still sums to 1: its largest share takes up the difference."""
    units = np.rint(shares * 10**DECIMALS).astype(np.float64)
    units[np.arange(len(units)), units.argmax(axis=1)] += 10**DECIMALS - units @ np.ones(
        len(LABELS)
    )
    return np.asarray(units / 10**DECIMALS)


def _by_label(values: NDArray[np.floating]) -> pl.Series:
    return pl.DataFrame(values.round(DECIMALS).astype(np.float32), LABELS, orient="row").to_struct()


def event_records(windows: pl.DataFrame, length: int, estimator: Estimator) -> pl.DataFrame:
    found = estimator.of(windows)
    start = pl.col("start")
    return windows.select(
        pl.lit("event").alias("type"),
        "event",
        iso_time(start).alias("window_start"),
        iso_time(start + length).alias("window_end"),
        pl.col("posts").alias("revision"),
        "posts",
        "spam",
        pl.struct(pl.col(EMOTIONS).round(DECIMALS)).alias("emotions"),
        pl.col("neutral").round(DECIMALS),
    ).with_columns(
        shares=_by_label(round_shares(found.shares)),
        shares_low=_by_label(found.low),
        shares_high=_by_label(found.high),
        positive_share=pl.Series(found.positive, nan_to_null=True).round(DECIMALS),
    )


def json_lines(records: pl.DataFrame) -> list[bytes]:
    return (
        records.select(pl.struct(pl.all()).struct.json_encode().cast(pl.Binary))
        .to_series()
        .to_list()
    )
