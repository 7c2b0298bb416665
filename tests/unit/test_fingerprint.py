"""Which workers may go on with a group's totals."""

from dataclasses import replace

import pytest

from weanstream.errors import StateError
from weanstream.fingerprint import Fingerprint
from weanstream.settings import DAY, HOUR, MINUTE

OURS = Fingerprint(5 * MINUTE, DAY, "adaptive", "adaptive-new", "posts", "new")


def with_model(model, bundled=""):
    return replace(OURS, model=model, bundled=bundled)


def test_a_group_on_the_bundled_model_follows_the_release_only_when_a_worker_starts():
    OURS.require_compatible(with_model("adaptive-old", "old"))
    with_model("adaptive-new-words", "new").require_compatible(
        with_model("adaptive-old-words", "old")
    )
    with pytest.raises(StateError):
        OURS.require_same(with_model("adaptive-old", "old"))


@pytest.mark.parametrize(
    ("ours", "stored"),
    [
        (OURS, with_model("adaptive-trained")),
        (with_model("adaptive-trained"), OURS),
        (OURS, with_model("adaptive-old-words", "old")),
    ],
)
def test_a_users_own_model_or_lexicon_is_never_swapped_unasked(ours, stored):
    with pytest.raises(StateError, match="--switch-model"):
        ours.require_compatible(stored)
    ours.require_compatible(stored, switch_model=True)


def test_no_flag_changes_the_window():
    with pytest.raises(StateError, match="window 1h"):
        OURS.require_compatible(replace(OURS, window=HOUR), switch_model=True)


def test_a_later_format_is_refused():
    with pytest.raises(StateError, match="format 3"):
        Fingerprint.decode(replace(OURS, format=3).encode())
