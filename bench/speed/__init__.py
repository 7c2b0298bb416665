"""Speed and size, each as a ratio or a figure from one run on one machine."""
