# ViewX and its baselines with no reward in a generated house, from small pictures. Sized for a CPU.
env: {id: "habitat:house-0", image_size: 32, fixed_start: true}
task_agnostic: true
frames: 256k
seeds: 10-12
log: {every_frames: 16384}
learner: {num_envs: 32, unroll: 32, lr: 1e-3}
network: {channels: [8, 16, 16]}
variants:
  viewx: {bonus: {name: viewx, hash_bits: 128}}
  viewx-learned: {bonus: {name: viewx-learned, hash_bits: 128, network: {channels: [8, 16, 16]}}}
  cbet: {bonus: {name: cbet, hash_bits: 128}}
  count: {bonus: {name: count, hash_bits: 128}}
  ride: {bonus: {name: ride, hash_bits: 128, network: {channels: [8, 16, 16]}}}
  rnd: {bonus: {name: rnd, network: {channels: [8, 16, 16]}}}
