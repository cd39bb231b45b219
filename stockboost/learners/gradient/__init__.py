"""The gradient-boosting loop behind `boost.py` and `additive.py`, and the making of curves and pairs."""
