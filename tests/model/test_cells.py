"""Cells that a spreadsheet would run."""

from itertools import product

import polars as pl
import pytest

from judgelab.sdk import guarded

OTHERS = [None, "", "!", "0", "9z", "A", "z", "~", "\u754c"]


@pytest.mark.parametrize("sign", ["=", "+", "-", "@", "\t", " =", "\uff1d"])
def test_a_formula_is_guarded_whatever_else_its_column_holds(sign):
    columns = {repr(pair): [*pair, f"{sign}cmd"] for pair in product(OTHERS, OTHERS)}
    *others, formulas = guarded(pl.DataFrame(columns)).rows()
    assert set(formulas) == {f"'{sign}cmd"}
    assert list(zip(*others, strict=True)) == list(product(OTHERS, OTHERS))
