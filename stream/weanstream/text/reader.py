"""Weibo text in, what every method needs of it out."""

from pathlib import Path

import polars as pl

from weanstream.records import READINGS
from weanstream.text import markup
from weanstream.text.emoticons import EmoticonTable
from weanstream.text.lexicon import Lexicon
from weanstream.text.nodes import NodeFinder
from weanstream.text.normalize import close_up, fold, fold_and_shorten, masked_apply, unmasked
from weanstream.text.segment import segmenter_for
from weanstream.text.spam import is_spam


class TextReader:
    """A text's reading never depends on the rest of its batch. Threads may share one reader."""

    def __init__(self, emoticons: EmoticonTable, thesaurus: Lexicon) -> None:
        self.emoticons = emoticons
        self.thesaurus = thesaurus
        self.segmenter = segmenter_for(thesaurus)
        self.nodes = NodeFinder(self.segmenter)

    @classmethod
    def load(cls, folder: Path, lexicon: Path | None = None) -> "TextReader":
        """A model folder's tables, with a user's lexicon in place of its thesaurus if given."""
        emoticons = EmoticonTable.load(folder / "emoticons.tsv")
        return cls(emoticons, Lexicon.load(lexicon) if lexicon else Lexicon.of_model(folder))

    def read(self, texts: pl.Series) -> pl.DataFrame:
        """One READINGS row for each text. Null reads as an empty text."""
        readings, rows = self.read_distinct(texts)
        return readings[rows]

    def read_distinct(self, texts: pl.Series) -> tuple[pl.DataFrame, pl.Series]:
        """One READINGS row for each distinct text, and which row is each text's."""
        raw = texts.cast(pl.String).fill_null("").rename("raw")
        distinct = raw.unique(maintain_order=True)
        places = distinct.to_frame().with_row_index()
        rows = raw.to_frame().join(places, on="raw", maintain_order="left")["index"]
        return self._read(distinct), rows

    def _read(self, raw: pl.Series) -> pl.DataFrame:
        hashtags = markup.hashtags(raw)
        folded = fold_and_shorten(markup.without_residue(raw))
        own, chains = markup.split_chain(markup.without_hashtags(folded))
        quoting, tagged = chains.is_not_null(), hashtags.list.len() > 0
        # All three parts are cleaned in one pass, one under another.
        parts = [own, chains.drop_nulls(), fold(hashtags.filter(tagged).list.join(" "))]
        texts, emoticons = self._clean(pl.concat(parts))
        first, second = len(own), len(own) + len(parts[1])
        own, quoted = texts[:first], unmasked(texts[first:second], quoting, None)
        topics = unmasked(texts[second:], tagged, None)
        whole = pl.select(pl.concat_str(topics, own, quoted, separator=" ", ignore_nulls=True))
        quoted = quoted.fill_null("")
        columns = {
            "own": own,
            "quoted": quoted,
            "topics": topics.fill_null(""),
            "hashtags": hashtags,
            "own_emoticons": emoticons[:first],
            "quoted_emoticons": unmasked(emoticons[first:second], quoting, []),
            "words": self.nodes.find(whole.to_series()),
            "spam": is_spam(own.zip_with(own != "", quoted)),
        }
        return pl.DataFrame(columns, READINGS)

    def _clean(self, parts: pl.Series) -> tuple[pl.Series, pl.Series]:
        texts = markup.without_markup(parts)
        found = self.emoticons.candidates(texts)
        texts = masked_apply(texts, found.list.len() > 0, self.emoticons.without)
        return close_up(markup.tidy(texts)), self.emoticons.names(found)
