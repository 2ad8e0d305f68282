# Planes of 128 pixels, thinner parts and a finer mesh, for hours of training on a CPU.
scan:
  samples: 131072
  min_thickness: 0.015
backbone:
  generator:
    widths: [192, 192, 128, 96, 64, 32]
    lattice: 160
  steps: 30000
  rate: 0.05
  prior_steps: 3000
train:
  pairs: 100000
  warm_steps: 5000
  align:
    steps: 300
