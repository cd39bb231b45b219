"""The numerical methods behind the linear learners and the projections."""
