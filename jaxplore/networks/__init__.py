"""Encoders, recurrent cores, action distributions, the policy, and what optimises them."""
