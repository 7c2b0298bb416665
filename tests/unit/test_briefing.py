"""What a briefing finds, in an event whose story is known."""

import random
from dataclasses import replace

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.briefed import (
    ASIDES,
    CANCELLED,
    CHORUS,
    EVENT,
    NOTICE,
    PRAISE,
    corpus_of,
    findings_of,
    story,
    told,
)
from tests.building import NOON, NOW, engine_for, post
from weanstream.briefing import analysis
from weanstream.briefing.findings import Mix
from weanstream.briefing.names import find_names
from weanstream.briefing.render.summary import most_blamed, turns
from weanstream.briefing.speech import QUOTE_LENGTH, quote
from weanstream.errors import InputError
from weanstream.records import LABELS
from weanstream.settings import DAY, HOUR, MINUTE, SECOND


def texts(corpus, rows):
    return corpus.posts["text"].gather(list(rows)).to_list()


def varied(texts, count, gap=10 * MINUTE):
    rng = random.Random(1)
    return [
        post(n, f"{''.join(rng.sample(ASIDES, 2))}。{texts[n % len(texts)]}", NOON + n * gap)
        for n in range(count)
    ]


def test_the_turn_is_found_with_its_new_words_and_the_post_that_set_it_off():
    _, found = told()
    (turn,) = turns(found.phases)
    phase = found.phases[turn.first]
    assert (turn.emotion, phase.start) == ("anger", CANCELLED)
    assert turn.before < 0.2 < 0.6 < turn.after
    assert "主办方" in [word.text for word in phase.words]
    assert phase.openers[0].text == NOTICE
    assert sum(phase.mix.posts for phase in found.phases) == found.mix.posts == len(story())


def test_a_rise_that_a_few_posts_could_show_by_chance_is_no_turn():
    def phases(posts):
        shares = (dict.fromkeys(LABELS, 0) | {"anger": p, "neutral": 1 - p} for p in (0.5, 0.7))
        return [replace(told()[1].phases[0], mix=Mix(posts, each)) for each in shares]

    assert not turns(phases(30))
    assert turns(phases(300))


def test_a_steady_event_has_one_phase_though_it_sleeps_at_night():
    posts = varied(["好开心[哈哈]", "气死了[怒]", "今天发布"], 700)
    awake = [each for each in posts if (each["time"] - NOON + 12 * HOUR) % DAY > 6 * HOUR]
    assert len(findings_of(awake)[1].phases) == 1


def test_a_name_has_the_emotion_of_its_own_clauses():
    _, found = findings_of(varied(["周子墨真的很棒，我爱你[心]。主办方是垃圾骗子，滚[怒]"], 12))
    assert {name.text: name.mix.ranked[0] for name in found.names} == {
        "周子墨": "love",
        "主办方": "anger",
    }


def test_anger_on_someones_behalf_does_not_blame_them():
    said = ["主办方太不尊重周子墨了，真恶心[怒]", "观众都气死了[怒]", "在上海办成这样真恶心[怒]"]
    _, found = findings_of(varied(said, 30))
    angry = {name.text for name in found.names if name.mix.ranked[0] == "anger"}
    assert angry == {"主办方", "周子墨", "观众", "上海"}
    assert [name.text for name in most_blamed(found.names)] == ["主办方"]


def test_someone_mostly_loved_is_not_told_as_blamed():
    said = ["周子墨真的很棒，我爱你[心]"] * 4 + ["周子墨真恶心，滚[怒]"]
    _, found = findings_of(varied(said, 40))
    assert (found.names[0].text, found.names[0].blamed) == ("周子墨", 8)
    assert not most_blamed(found.names)


def test_names_are_joined_and_plain_words_are_none():
    said = [f"{aside}，谢谢马蒂诺，我明白c罗和中国人了" for aside in ASIDES] + ["中国", "在中国"]
    names = find_names(pl.Series(said), engine_for().model.reader.segmenter)
    assert {"马蒂诺", "c罗", "中国"} <= set(names.values())
    assert not set(names.values()) & {"谢谢", "明白", "蒂诺", "中国人"}


def test_attack_and_defence_are_two_angry_viewpoints():
    corpus, found = told()
    angry = [view for view in found.viewpoints if view.mix.ranked[0] == "anger"]
    sides = [{"造谣" in text for text in texts(corpus, view.rows)} for view in angry]
    assert {True} in sides
    assert {False} in sides
    assert {True, False} not in sides
    assert sum(view.mix.posts for view in found.viewpoints) <= found.mix.posts


def test_every_word_is_written_in_the_posts_that_it_opens():
    corpus, found = findings_of(
        varied(["还是没找到人，好难过[泪]", "一直没找到，太伤心了[泪]"], 40)
    )
    words = [word for each in (*found.phases, *found.viewpoints) for word in each.words]
    assert "没找到" in [word.text for word in words]
    assert all(word.text in text for word in words for text in texts(corpus, word.rows))


def test_a_demand_is_counted_unless_it_is_waived():
    _, found = findings_of(varied(["必须退票[怒]", "不用退票，气死了[怒]", "凭什么要道歉[怒]"], 30))
    assert [(demand.kind, demand.posts) for demand in found.demands] == [("refund", 10)]


def test_drivers_come_from_reply_ids_counts_and_chains():
    chained = [post(f"c{n}", f"说得对{n}//@路人甲:这种票不该再卖", CANCELLED) for n in range(40)]
    counted = post("far", "现场的样子", CANCELLED, reposts=5000, author_name="路人乙")
    _, found = findings_of([*story(), *chained, counted])
    assert [(driver.author, driver.quote.text, driver.reach) for driver in found.drivers] == [
        ("路人乙", "现场的样子", 5000),
        ("青禾票务", NOTICE, 120),
        ("路人甲", "这种票不该再卖", 40),
    ]
    assert found.drivers[1].response.ranked[0] == "anger"


def test_splits_add_up():
    _, found = told()
    assert list(found.splits) == ["region"]
    assert sum(split.mix.posts for split in found.splits["region"]) == 560


def test_a_burst_of_paraphrases_is_flagged_and_never_quoted_as_typical():
    corpus, found = told()
    (burst,) = found.bursts
    assert (burst.copies, burst.start, burst.accounts) == (False, CHORUS, None)
    assert len(PRAISE) <= burst.mix.posts <= len(PRAISE) + 1
    assert found.uncoordinated.posts == found.mix.posts - burst.mix.posts
    assert found.uncoordinated.shares["love"] < found.mix.shares["love"]
    typical = [row for each in found.phases + found.names + found.viewpoints for row in each.rows]
    assert not any("青禾体育场" in text for text in texts(corpus, typical))


def test_near_copies_are_a_burst_but_a_crowds_chorus_is_not():
    copies = [
        post(
            f"c{n}",
            f"这家公司的服务一向很好请大家理性看待{n}",
            NOON + n * MINUTE,
            author=f"a{n % 3}",
        )
        for n in range(12)
    ]
    short = [post(f"s{n}", "一路走好[蜡烛]", NOON + HOUR + n * SECOND) for n in range(200)]
    # The same wishes as the paid chorus, from a crowd that takes an hour to fall silent.
    fading = [
        post(f"f{n}", PRAISE[n % 18] + ASIDES[n % 13] + ASIDES[n % 16] * 2, NOON + DAY + n * n * 40)
        for n in range(300)
    ]
    _, found = findings_of([*copies, *short, *fading])
    assert [(burst.copies, burst.mix.posts, burst.accounts) for burst in found.bursts] == [
        (True, 12, 3)
    ]


def test_posts_dated_only_by_day_make_no_burst():
    assert not findings_of([post(n, text, NOON) for n, text in enumerate(PRAISE)])[1].bursts


def test_a_sample_estimates_the_whole(monkeypatch):
    exact = {name.text: name.mix.posts for name in told()[1].names}
    monkeypatch.setattr(analysis, "MOST_READ", 300)
    _, found = findings_of(story())
    assert found.read < 400
    assert found.mix == told()[1].mix
    estimated = {name.text: name.mix.posts for name in found.names}
    assert estimated["主办方"] == pytest.approx(exact["主办方"], rel=0.25)


def test_the_order_of_the_input_changes_nothing():
    assert findings_of(story()[::-1])[1] == told()[1]


def test_a_post_from_the_future_makes_no_phase():
    corpus = corpus_of([*story(), post("ahead", time=NOON + 27_000 * DAY)]).as_of(NOW)
    found = analysis.analyse(corpus, engine_for().model)
    assert found.phases[-1].end == told()[1].phases[-1].end
    assert found.mix.posts == len(story()) + 1


def test_adverts_alone_are_refused():
    with pytest.raises(InputError, match=EVENT):
        findings_of([post(1, "招兼职，有意私信")])


@given(
    st.lists(st.sampled_from([*"好退票。，！ \n#@:a", "//@甲:", "[泪]", "很长的话" * 9])).map(
        "".join
    )
)
def test_a_quotation_is_a_short_unbroken_stretch_of_its_post(text):
    quoted = quote(0, text, ["退票"]).text.strip("…")
    assert quoted in text
    assert len(quoted) <= QUOTE_LENGTH
