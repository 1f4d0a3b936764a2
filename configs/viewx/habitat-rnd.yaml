# RND as published, with no extrinsic reward, in Habitat's apartment_0.
base: [parts/habitat-paper, parts/embedding]
bonus: {name: rnd, coef: 0.1, loss_coef: 0.1, network: {channels: [32, 32, 32, 32, 32]}}
