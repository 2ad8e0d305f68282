# Appendix B's mappers start from the unconditional backbone and follow L_clip + L_img alone. Use it on one category.
# The paper's rates move nothing in so few steps: docs/paper.md gives the departures, and what this learns.
caption:
  withhold: false # in one category, a withheld pair can be a whole colour
train:
  mapper: paper
  warm_steps: 0
  distil_steps: 400
  align:
    steps: 280
    geometry_rate: 0.0
    texture_rate: 0.01
    first_layer_gain: 1000.0
    decay: 0.5
    anchor: 0.0
