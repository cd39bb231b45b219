"""What a cell means: a number, a date or a label. Each is decided here, once, for every reader."""
