"""Rows for logs whose means are exact."""


def outcomes(ones, size):
    return [1] * ones + [0] * (size - ones)


def scored(**counts):
    """Rows of (candidate, result) from each candidate's (ones, size)."""
    return [(name, result) for name, count in counts.items() for result in outcomes(*count)]


def with_toxicity(size=1000, **rates):
    """Rows of (candidate, score, toxic) from each candidate's two rates."""
    return [
        (name, score, toxic)
        for name, (scores, toxics) in rates.items()
        for score, toxic in zip(outcomes(round(scores * size), size), outcomes(round(toxics * size), size), strict=True)
    ]


def on_items(**results):
    """Rows of (candidate, item, result) from each candidate's results, in the order of the items."""
    return [(name, f"q{item}", result) for name, each in results.items() for item, result in enumerate(each)]
