"""Hardware in the loop: the link to a board, sources of frames, the loops and the log."""
