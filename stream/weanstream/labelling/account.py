"""What labels did, told at the terminal."""

from weanstream.files.account import counted, printable
from weanstream.methods.correction import FEWEST_LABELS
from weanstream.pipeline.checks import Basis, Checks

_TOLD = 10


def account(checks: Checks) -> list[str]:
    events = sorted(checks, key=lambda event: (-checks[event].basis.sampled, event))
    told = [f"{printable(e, 60)}: {describe(checks[e].basis)}" for e in events[:_TOLD]]
    if more := len(events[_TOLD:]):
        told.append(f"Labels also reach {counted(more, 'more event')}.")
    return told


def describe(basis: Basis) -> str:
    """
    >>> describe(Basis(200, 0, True, ("hand",), 0.715))
    'corrected from 200 random labels (hand); the model agreed on 72%.'
    """
    who = f"({', '.join(basis.labelled_by)})"
    if not basis.corrected:
        return (
            f"{counted(basis.sampled + basis.others, 'post')} relabelled {who}, {basis.sampled} of "
            f"them drawn at random; correcting the other posts takes {FEWEST_LABELS}."
        )
    others = f" and {counted(basis.others, 'other')}" if basis.others else ""
    return (
        f"corrected from {basis.sampled:,} random labels{others} {who}; "
        f"the model agreed on {basis.agreement:.0%}."
    )
