"""`weanstream lexicon`: grow a lexicon from a corpus, for a person to review."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from weanstream.cli.terminal import Files, load, progress
from weanstream.errors import SettingError
from weanstream.posts.options import Reading


def lexicon(
    files: Files,
    reading: Reading,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The grown lexicon, as .csv or .xlsx.")
    ],
    seed: Annotated[
        Path | None,
        typer.Option(
            "--lexicon", help="A DUTIR workbook or lexicon file to grow, in place of the thesaurus."
        ),
    ] = None,
    synonyms: Annotated[
        Path | None, typer.Option(help="A text file with a group of synonyms on each line.")
    ] = None,
    words: Annotated[int, typer.Option(min=0, help="The most words to add.")] = 400,
    emoticons: Annotated[int, typer.Option(min=0, help="The most emoticons to add.")] = 100,
    min_posts: Annotated[
        int, typer.Option(min=1, help="Pass over whatever is in fewer distinct texts than this.")
    ] = 10,
) -> None:
    """Grow a lexicon from posts, by PMI and by emoticon co-occurrence.

    Delete the rows that you disagree with, then give the file to any command as --lexicon.
    """
    from weanstream.files.spreadsheets import write_csv, write_workbook
    from weanstream.files.staging import staged
    from weanstream.text.bundled import bundled_models
    from weanstream.text.reader import TextReader
    from weanstream.training import expand

    kind = output.suffix.lower()
    if kind not in {".csv", ".xlsx"}:
        raise SettingError(f"--output {output} must end in .csv or .xlsx")
    reader = TextReader.load(bundled_models(), seed)
    known = reader.thesaurus.table
    groups = expand.read_synonyms(synonyms) if synonyms else None
    with staged([*files, *filter(None, [seed, synonyms])]) as staging:
        draft = staging.draft(output)
        loaded = load(files, reading, None)
        with progress("Counting"):
            corpus = expand.read_corpus(loaded.posts["text"], reader)
            new_words = expand.words_by_pmi(corpus, known, groups, words, min_posts)
            new_emoticons = expand.emoticons_by_cooccurrence(corpus, known, emoticons, min_posts)
        table = expand.review_table([new_words, new_emoticons], known)
        if kind == ".csv":
            write_csv(draft, table)
        else:
            write_workbook(draft, {"lexicon": table})
    print(*loaded.account.lines(), sep="\n", file=sys.stderr)
    print(
        f"Wrote {output}. To review, at its top: words {len(new_words):,}, emoticons "
        f"{len(new_emoticons):,}, from {len(corpus):,} distinct texts.",
        file=sys.stderr,
    )
