"""Keep text in a CSV file from being run as a formula, or changed into a number or a date.

A spreadsheet takes a cell that starts with an apostrophe for text, and saves it back with the apostrophe.
"""

import polars as pl

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?"
_AT_RISK = "|".join(
    [
        r"\s*[-=+@＝＋－＠]",
        # Everything made of digits and punctuation, except a whole number that is shown as it is.
        r"(?:0[0-9]+|[0-9]{12,})$",
        r"[0-9]*[-.,:/%()\p{Sc} ][-0-9.,:/%()\p{Sc} ]*$",
        r"[0-9.,]+e[+-]?[0-9]+$",
        r"[0-9]{4}-[0-9]{2}-[0-9]{2}t[0-9:.]+$",
        r"[0-9:]+ ?[ap]m$",
        rf"{_MONTH}[-/ ]?[0-9][-0-9,/ ]*$",
        rf"[0-9]+[-/ ]?{_MONTH}[-0-9/ ]*$",
        r"(?:true|false)$",
    ]
)


def guard(text: pl.Expr) -> pl.Expr:
    # Text that only looks guarded is guarded again, so that `unguard` is the exact inverse.
    guarded = text.str.replace(rf"(?i)^('*(?:{_AT_RISK}))", "'${1}")
    # A spreadsheet that expects semicolons starts a new cell at each one, even inside quotes.
    return guarded.str.replace_all(r";('*[-=+@])", ";'${1}")


def unguard(text: pl.Expr) -> pl.Expr:
    joined = text.str.replace_all(r";'('*[-=+@])", ";${1}")
    # Other programs keep leading zeros by writing ="007".
    return joined.str.replace(rf"""(?i)^'('*(?:{_AT_RISK}))|^="([^"]*)"$""", "${1}${2}")
