"""The host side of a run: its folder, checkpoints, metrics and progress."""
