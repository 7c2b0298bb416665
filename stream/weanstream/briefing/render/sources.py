"""What a briefing owes to labels and to a language model, said where it is used."""

from collections.abc import Iterator

import numpy as np

from weanstream.briefing.corpus import Corpus
from weanstream.briefing.findings import Findings
from weanstream.briefing.render.document import Line, Paragraph, Text
from weanstream.briefing.render.writer import Writer, number, percent, plain
from weanstream.pipeline.checks import BY_HAND, BY_MODEL
from weanstream.records import LABELS


def labels_note(found: Findings, corpus: Corpus, w: Writer) -> Iterator[Paragraph]:
    if corpus.check is None:
        return
    basis, mix = corpus.check.basis, found.mix
    who = w.text("comma").join(
        w.text("by_hand") if name == BY_HAND else name.replace(BY_MODEL, w.text("by_model"))
        for name in basis.labelled_by
    )
    line: Line = []
    if basis.corrected:
        shares = np.array([[mix.shares[label] for label in LABELS]])
        _, low, high, _ = corpus.check.estimator.estimate(shares, np.array([mix.posts]))
        intervals = w.series(
            [Text(f"{w.text(label)} {percent(least)}–{percent(most)}")]
            for label, least, most in zip(LABELS, low[0], high[0], strict=True)
        )
        counts = {"labels": number(basis.sampled), "agreed": percent(basis.agreement or 0)}
        line += w.say("checked", who=who, intervals=intervals, **counts)
    if others := basis.others + (0 if basis.corrected else basis.sampled):
        line += w.say("relabelled", labels=number(others), who=who)
    yield Paragraph("note", line)


def written_opening(found: Findings, w: Writer) -> Iterator[Paragraph]:
    if found.written:
        if found.written.opening:
            yield Paragraph("text", [Text(plain(f"{found.written.opening} †"))])
        yield Paragraph("note", w.say("written", model=found.written.model))


def written_title(found: Findings, viewpoint: int) -> Line:
    title = found.written and found.written.titles.get(viewpoint)
    return [Text(plain(f"{title} †"), bold=True)] if title else []
