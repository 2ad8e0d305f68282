# Each variant is the project's params.yaml, then `every_variant`, then its own changes to vocab, retrieve, caption,
# train and sample. One with no warm start begins from the unconditional mappers.
every_variant: # about half of the default's training, which suits a CPU; {} takes the project's own
  train: {pairs: 12000, warm_steps: 1200, distil_steps: 600, align: {steps: 15}}
  sample: {per_category: 50, probes: 10}

variants:
  default:
    title: Default
  paper_captions:
    title: With the paper's captions
    vocab: {curated: false}
    retrieve: {centering: 0.0, neighbors: 0.0, balance: 0.0, check_colors: false, phrases: false}
    caption: {centering: 0.0, noun_weight: 0.0, color_bonus: 0.0}
  one_pass:
    title: With the paper's mappers
    train: {mapper: paper}
  no_repainting:
    title: No repainting
    train: {repaint: false}
  no_color_penalty:
    title: No colour penalty
    train: {color_penalty: 0.0}
  no_blend:
    title: No varied codes
    train: {blend: 0.0}
  no_guidance:
    title: No guidance
    train: {flow: {guidance: 1.0}}
  no_anchor:
    title: No anchor
    train: {align: {anchor: 0.0}}
  own_samples:
    title: Warm start from own samples
    train: {own_samples: 1200}

  paper: # as long as the default's whole `train` stage, and on as many prompts as its scorecard
    title: The paper's training
    train:
      mapper: paper
      warm_steps: 0
      align: {steps: 80, batch: 16, geometry_rate: 0.004, texture_rate: 0.0005, anchor: 0.0}
    sample: {per_category: 100}

  # Tables 5 and 6. The paper's rates are for thousands of steps, so these rows have higher ones.
  faster:
    title: The paper's, at higher rates
    train: &paper
      mapper: paper
      warm_steps: 0
      align: &align {steps: 75, batch: 8, geometry_rate: 0.02, texture_rate: 0.3, anchor: 0.0}
  lafite:
    title: Lafite conditioning
    train: {<<: *paper, align: {<<: *align, conditioning: image, image_weight: 0.0}}
  no_clip_loss:
    title: No L_clip
    train: {<<: *paper, align: {<<: *align, clip_weight: 0.0}}
  no_image_loss:
    title: No L_img
    train: {<<: *paper, align: {<<: *align, image_weight: 0.0}}
  no_backgrounds:
    title: No background augmentation
    train: {<<: *paper, align: {<<: *align, backgrounds: false}}
