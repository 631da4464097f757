"""The one place that reads and writes tabular files. It knows nothing of scores or questions.

`reading.read_tables` and `writing.write_table` are the ways in. They import polars; this module does not.
"""
