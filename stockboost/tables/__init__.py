"""A frame as a learner needs it: the roles of its columns, its schema, and its encoding as arrays."""
