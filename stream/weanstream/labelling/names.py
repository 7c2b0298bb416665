"""What the labels are called and what they mean, for a person or a language model."""

import polars as pl

from weanstream.records import LABELS

_OTHER_NAMES = {
    "love": "喜爱 l like 喜欢 爱 好 赞美",
    "joy": "高兴 j happiness 快乐 喜悦 乐",
    "anger": "愤怒 a angry disgust 生气 厌恶 怒 恶",
    "sad": "悲伤 s sadness 难过 伤心 哀",
    "fear": "恐惧 f 害怕 担忧 惧",
    "surprise": "惊讶 u 惊奇 吃惊 惊",
    "neutral": "中性 n none 中立 无情绪 无",
}
CHINESE = {label: names.split()[0] for label, names in _OTHER_NAMES.items()}
CHOICES = {label: f"{label} {CHINESE[label]}" for label in LABELS}
"""As a workbook's drop-down list has them."""
NAMES = {
    name: label
    for label, names in _OTHER_NAMES.items()
    for name in (label, CHOICES[label], *names.split())
}

MEANINGS = {
    "love": (
        "Praise, respect, thanks, affection, support, encouragement, good wishes and prayers",
        "赞美、敬意、感谢、喜爱、支持、鼓励、祝愿和祈祷：致敬，加油，平安归来，辛苦了",
    ),
    "joy": (
        "Happiness, relief, excitement, amusement and friendly joking",
        "高兴、宽慰、兴奋、觉得好笑、善意的玩笑",
    ),
    "anger": (
        "Rage, blame, complaint, contempt, disgust, insults, hostile sarcasm, accusing questions",
        "愤怒、指责、抱怨、鄙视、厌恶、辱骂、带敌意的讽刺和质问",
    ),
    "sad": (
        "Grief, mourning, pity, disappointment, weariness, helplessness",
        "悲痛、哀悼、同情、失望、疲惫、无奈：唉，心疼，一路走好，[蜡烛]",
    ),
    "fear": ("Fear, worry, anxiety, alarm", "害怕、担心、焦虑、惊慌"),
    "surprise": ("Astonishment and disbelief", "吃惊、难以置信：真的假的？"),
    "neutral": (
        "Facts, plain questions and advice, bare reposts and mentions, adverts, fragments",
        "陈述事实、普通的提问和建议、单纯的转发和@、广告、没有情绪的片段",
    ),
}
RULES = (
    (
        "Label what the author expresses, as a Chinese reader of the thread would take it.",
        "标注作者表达的情绪，以读过上下文的读者的理解为准。",
    ),
    (
        "Sarcasm takes the emotion that is meant. A laughing emoticon does not make an insult joy.",
        "讽刺按本意标注；骂人的话带上笑脸，也不是高兴。",
    ),
    (
        "In a repost, label the author's own words. With none, label the chain after //@.",
        "转发只看作者自己的话；作者没写（或只有“转发微博”）时，看 //@ 之后的转发链。",
    ),
    (
        "Mourning with respect is sad. Being moved, fandom and envy are love. Gloating is anger.",
        "带着敬意的哀悼是悲伤；感动、追星、羡慕、觉得可爱是喜爱；幸灾乐祸是愤怒。",
    ),
    (
        "Pasted news, warnings, promotions and bare agreement are neutral.",
        "粘贴的新闻、提醒、推广和单纯的附和是中性。",
    ),
    ("A hashtag names the topic, and is not the author's feeling.", "话题标签不代表作者的情绪。"),
)


def spelled(text: pl.Expr) -> pl.Expr:
    """A label as it is looked up in NAMES: Chinese keyboards type full-width letters."""
    plain = text.str.normalize("NFKC").str.to_lowercase()
    return plain.str.replace_all(r"\s+", " ").str.strip_chars()
