# ViewX as published beside R1, R2, R3 and the location variant (its Appendices B and G).
base: viewx-s4r3
sweep:
  bonus: [viewx, viewx-r1, viewx-r2, viewx-r3, viewx-location]
