# ViewX beside counts in a generated house. Sized for a CPU.
base: parts/house
seeds: 10-12
variants:
  viewx: {bonus: {name: viewx, hash_bits: 128}}
  count: {bonus: {name: count, hash_bits: 128}}
