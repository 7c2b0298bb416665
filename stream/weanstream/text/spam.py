"""Shen et al.'s spam filter."""

import polars as pl


def is_spam(texts: pl.Series) -> pl.Series:
    return texts.str.contains("有意私信|已连续签到|点击链接领")
