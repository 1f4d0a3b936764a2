# Few dependent steps per frame: more environments for fewer steps, and a core that learns from them all at once.
learner: {name: ppo, num_envs: 256, unroll: 32, epochs: 3, minibatches: 4, lr: 7e-3, barrier: 0.02}
network: {core: mingru}
bonus: {coef: 0.01, fade_floor: 0.3}
