"""Encoders, recurrent cores and the policy."""
