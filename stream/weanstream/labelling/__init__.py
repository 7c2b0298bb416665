"""Labels that people or a language model give to posts: drawn, written down, read and applied."""
