"""Files and frames to tidy frames. Data moves one way:

sources/   a file or a frame, to a header and raw cells
values/    raw cells, to numbers, dates and labels
table/     any table, typed by column
prices/    bars
dated.py   tables that are laid on bars
"""
