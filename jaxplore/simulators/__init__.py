"""What runs inside a simulator's worker process.

Habitat's worker has an interpreter of its own. So this package runs on Python 3.9 with NumPy 1, and imports
neither JAX nor the rest of jaxplore.
"""
