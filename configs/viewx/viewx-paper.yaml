# ViewX as published. The presets that follow add a task and its budget.
base: viewx-network
bonus: {coef: 0.01, lam: 0.01, discount: sqrt, shared_counts: false}
