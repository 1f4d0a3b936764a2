"""Simulators that run in worker processes, stepped from inside the compiled loop."""
