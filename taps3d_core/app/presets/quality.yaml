# Finer planes, patterns and gaps, for hours of training on a CPU.
scan:
  samples: 196608
  min_thickness: 0.012
backbone:
  generator:
    hidden: 192
    planes: 64
    head_width: 64
    pattern_size: 192
    lattice: 224
  steps: 30000
  prior_steps: 3000
train:
  pairs: 300000
  warm_steps: 10000
  align:
    steps: 300
  looks: {steps: 300}
