"""Judges an error count against the rate that a guarantee allows."""

from scipy.stats import binom


def most_errors(trials, rate):
    """A rule whose true error rate is `rate` exceeds this count once in a thousand seeds."""
    return int(binom.ppf(0.999, trials, rate))
