# ViewX's study of lambda (its Appendix F), as one compiled program.
base: viewx-s4r3
sweep:
  bonus.lam: [0.001, 0.01, 0.05, 0.1]
