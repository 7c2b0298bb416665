"""An invented evening of posts, and its replay through a real worker."""
