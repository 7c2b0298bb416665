"""Events, their windows, and what is said about them."""
