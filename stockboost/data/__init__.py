"""Files to tidy frames: one table reader, and one price reader on top of it."""
