"""Weibo text to words, emoticons and hashtags."""
