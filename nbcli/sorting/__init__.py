"""Sorts a whole sheet: carries answers over to a new export, judges the rows, and sums up."""
