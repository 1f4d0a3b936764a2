learner: {name: ppo, num_envs: 1024, unroll: 32, epochs: 1, minibatches: 8, lr: 0.015, barrier: 0.02, optimiser: muon}
network: {core: highway, core_layers: 1, layer_norm: false, dtype: bfloat16, widths: [64], skip: false, previous_action: false}
bonus: {coef: 0.01, fade_floor: 0.3}
