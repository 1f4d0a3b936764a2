# ViewX's Habitat runs (its Appendix A.2.2). The paper lists no unroll or batch of their own: these are MiniGrid's.
base: parts/agnostic-paper
env: {id: "habitat:apartment_0", fixed_start: true}
frames: 2M
network: {input: scaled, channels: [32, 32, 32, 32, 32]}
