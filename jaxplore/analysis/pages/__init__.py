"""One HTML page on a run, and the remarks in it."""
