"""One file an algorithm, holding its settings, its fit function and its fitted type."""
