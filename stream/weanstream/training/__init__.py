"""Building and measuring models and lexicons."""
