"""Keeps text from running as a formula in a spreadsheet: an apostrophe goes before it, and comes off when read."""

import polars as pl

# Apostrophes that are already there count as part of the text, which keeps the mapping reversible.
_FORMULA = r"'*[\s=+\-@]"
_NUMBER = r"^-\d+(\.\d+)?$"


def as_inert_text(text: pl.Expr) -> pl.Expr:
    risky = text.str.contains(f"^{_FORMULA}") & ~text.str.contains(_NUMBER)
    return pl.when(risky).then("'" + text).otherwise(text).name.keep()


def from_inert_text(text: pl.Expr) -> pl.Expr:
    return text.str.replace(f"^'({_FORMULA})", "$1")
