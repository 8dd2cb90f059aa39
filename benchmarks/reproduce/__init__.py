"""Reproduces Table 2 of the first paper and Figures 1 and 2 of the second, each with the default method added."""
