# The tasks of `study-frontier` with plain ViewX, which has no events.
base: study-frontier
bonus: viewx
