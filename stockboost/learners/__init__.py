"""One file an algorithm, the interface that they share, and the pipeline that fits one to a table."""
