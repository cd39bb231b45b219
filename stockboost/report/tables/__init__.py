"""The reports of the commands that work on any table: fit, evaluate, tune and show."""
