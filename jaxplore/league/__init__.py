"""The league, which ranks bonuses after the same tuning on the same tasks."""
