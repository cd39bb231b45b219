"""What `adaboost.py` leaves out: its settings and weak learners, regression, and how a vote is reported."""
