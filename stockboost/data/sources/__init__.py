"""From a file or a frame to a `RawTable`: a header, and cells whose meaning is not yet settled."""
