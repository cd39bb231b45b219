"""What `learn`, `testtraining`, `testoneday` and `study` show."""
