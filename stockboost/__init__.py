"""AdaBoost over decision stumps, and the learners and trading tools around it."""

__version__ = "1.0.0"
