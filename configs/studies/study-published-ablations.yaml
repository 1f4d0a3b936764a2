# study-ablations for the paper's 10M frames, since none of its agents has learnt by 2.5M.
base: study-ablations
frames: 10M
