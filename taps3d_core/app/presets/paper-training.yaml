# The paper's training as written: appendix B's mappers start from the unconditional backbone and follow
# L_clip + L_img alone. The steps take about as long as the default's whole `train` stage, far less than the paper's.
train:
  mapper: paper
  warm_steps: 0
  align:
    steps: 80
    batch: 16
    geometry_rate: 0.004
    texture_rate: 0.0005
    anchor: 0.0
