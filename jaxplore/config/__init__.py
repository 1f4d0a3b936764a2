"""Schemas, presets and the names of things. Nothing here imports JAX, so mistakes answer at once."""
