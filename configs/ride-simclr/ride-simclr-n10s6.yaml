# RIDE-SimCLR with no extrinsic reward on MultiRoom-N10-S6. The paper gives no coefficient: this is N7-S8's.
base: ride-simclr-n7s8
env: MiniGrid-MultiRoom-N10-S6-v0
task_agnostic: true
frames: 50M
