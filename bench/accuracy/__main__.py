import argparse
from pathlib import Path

from bench.accuracy import __doc__ as about
from bench.accuracy import comments, emoticons, labels, lexicon, turns
from bench.accuracy.common import Bench, markdown
from weanstream.errors import WeanstreamError

PARTS = {
    "comments": comments.labels_right,
    "shares": comments.event_shares,
    "mixes": comments.uneven_mixes,
    "turns": turns.after_a_turn,
    "labels": labels.against_labels,
    "emoticons": emoticons.hidden_emoticons,
    "ablations": emoticons.ablations,
    "epsilon": emoticons.epsilon,
    "lexicon": lexicon.positive_share_error,
    "facets": lexicon.by_facet,
}


def main():
    parser = argparse.ArgumentParser(description=about)
    parser.add_argument("data", type=Path, help="a folder with labelled/, streams/ and lexicon/")
    parser.add_argument("--model", type=Path, help="a model folder, in place of the bundled one")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    arguments = parser.parse_args()
    bench = Bench(arguments.data, arguments.model)
    try:
        print(f"Model {bench.engine().model.name}")
        for name in arguments.only:
            title = PARTS[name].__doc__.splitlines()[0]
            print(f"\n## {name}: {title}\n\n{markdown(list(PARTS[name](bench)))}", flush=True)
    except WeanstreamError as error:
        parser.exit(1, f"{error}\n")


if __name__ == "__main__":
    main()
