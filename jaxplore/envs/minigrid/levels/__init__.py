"""Level generators, each drawing from the same distribution as its Farama namesake."""
