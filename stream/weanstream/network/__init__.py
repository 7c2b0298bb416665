"""The word emotion association network and its solver."""
