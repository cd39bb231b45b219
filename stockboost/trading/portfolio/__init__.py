"""Many instruments in one account: their weights, from a table or a model, and how they fared."""
