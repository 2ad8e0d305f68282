# Each variant is the project's params.yaml, then `every_variant`, then its own changes to embed, vocab, retrieve,
# caption, train and sample. Each costs a `train` stage and half a `sample`. Delete those that you do not need.
# They are always scored with the full comparison of `sample.full`, and are each other's baselines.
every_variant: {sample: {names: 0}} # add such as train: {warm_steps: 800}, for a quicker table

variants:
  full:
    title: Full

  # Tables 5 and 6
  lafite:
    title: Lafite conditioning
    train: {conditioning: image, align: {image_weight: 0.0}}
  no_clip_loss:
    title: No L_clip
    train: {align: {clip_weight: 0.0}}
  no_image_loss:
    title: No L_img
    train: {align: {image_weight: 0.0}}
  no_backgrounds:
    title: No background augmentation
    train: {align: {backgrounds: false}}

  untrained:
    title: Neither loss
    train: {align: {steps: 0}, looks: {steps: 0}}

  # Our additions, taken away. The paper preset has none of them.
  paper_captions:
    title: The paper's captions
    embed: {recipe: paper}
  one_pass:
    title: The paper's mappers
    train: {mapper: paper}
  no_repainting:
    title: No repainting
    train: {repaint: false}
  no_grafts:
    title: No grafts
    train: {grafts: 0}
  no_guidance:
    title: No guidance
    train: {flow: {guidance: 1.0}}
  no_anchor:
    title: No anchor
    train: {align: {anchor: 0.0}}
  own_samples:
    title: Warm start from own samples
    train: {own_samples: 1000}
  paper: # the paper-training preset's
    title: The paper's training
    train:
      mapper: paper
      warm_steps: 0
      align: {steps: 280, geometry_rate: 0.0, texture_rate: 0.01, first_layer_gain: 1000.0, decay: 0.5, anchor: 0.0}
