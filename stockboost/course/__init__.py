"""The assignment: the index's direction on a day from that day's stocks."""
