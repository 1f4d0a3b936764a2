# The networks of the RIDE-SimCLR paper (its Appendix A), with the horizon of RIDE's code.
base: [published-impala, parts/embedding]
frames: 30M
bonus: {network: {channels: [32, 32, 32]}}
