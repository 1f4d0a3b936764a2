"""Simulators that run in worker processes, stepped from inside the compiled loop.

Each is a folder with `options.py`, which the run reads, and `simulator.py`, which a worker runs. Habitat's worker has
an interpreter of its own, so every `simulator.py` and `worker.py` runs on Python 3.9 with NumPy 1, and without JAX.
"""
