"""What every tree learner shares: the arrays of nodes, and the treatment of categories."""
