"""`make bench`: every job beside its peers, in one run."""
