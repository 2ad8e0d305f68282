# Every stage in a few minutes, to check an installation. Its shapes are coarse.
prepare:
  per_category: 8
render:
  views: 3
  size: 96
scan:
  samples: 4096
  min_thickness: 0.04
embed:
  views: 1
backbone:
  generator:
    form_dim: 9
    hidden: 24
    planes: 16
    pattern_size: 32
    lattice: 64
  steps: 200
  batch: 8
  prior: {width: 64, depth: 2}
  prior_steps: 100
train:
  flow: {width: 128, depth: 2}
  pairs: 2500
  warm_steps: 300
  distil_steps: 50
  align:
    steps: 2
    batch: 2
  looks: {steps: 2}
sample:
  per_category: 3
  probes: 2
  rebuilds: 4
  full: true
  views: 2
evaluate:
  pointnet_steps: 30
report:
  seeds: 1
