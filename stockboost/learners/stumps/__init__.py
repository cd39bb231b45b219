"""What `stump.py` leaves out: missing values, bins, categories, and how a stump is reported."""
