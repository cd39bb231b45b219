"""The gradient boosting behind `boost.py` and `additive.py`, and the making of an additive model's terms."""
