"""The compiled side of a run: the rollout, the fused update, and batches of seeds on devices."""
