"""Measuring a method or model against people's labels and against hidden emoticons."""
