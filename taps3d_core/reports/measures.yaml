# The report's words for each key of reports/metrics.json, under its heading. `Measure` in measures.py has the fields.
# `marks` are rules of thumb: weak at the first, and good at the second. A measure without them is not graded.

Following the prompt:
  category:
    name: Right kind of thing
    means: A classifier of shapes, trained on the collection, sees the category that the prompt names.
    marks: [70, 90]
    advice: Read the nouns in reports/captions.html, and list better ones in vocab.nouns. Merge categories that look alike.
  subtype:
    name: Right sub-type
    means: The nearest training shape is of the sub-type that the prompt names, such as a van.
    chance: one in the category's sub-types
    marks: [60, 85]
    advice: List the sub-types that you have in vocab.nouns.
  color:
    name: Right colour
    means: The colour that covers most of the shape is the one asked for, among 11 basic colours.
    chance: 9.1
    marks: [70, 90]
    advice: Raise train.warm_steps, and keep train.repaint true.
  two_colors:
    name: Right colours on two parts
    means: The upper surfaces and the base each have the colour that the prompt gives them.
    chance: 0.8
    marks: [55, 85]
    advice: Raise train.warm_steps and train.pairs.
  r_precision:
    name: Prompt recognised from a picture
    means: >-
      R-Precision. An image model picks the shape's own prompt from up to 100 of its category. Many of those are just
      as true of it, so real objects score low too: compare with them, not with 100%.
    marks: [0.5, 0.9]
    of_real: true
    advice: Raise train.flow.guidance, at some cost in variety.

New and sound shapes:
  sound_and_new:
    name: Sound and new shapes
    means: Samples that are neither broken nor a copy, as the next rows define those.
    marks: [30, 60]
  copies:
    name: Copies
    means: Samples with a likeness of 0.9 or more to a training shape, however stretched or repainted.
    better: lower
    marks: [60, 30]
    advice: Add more varied models, or raise train.grafts. A higher adventure also helps, but breaks more shapes.
  complete:
    name: Complete shapes
    means: Samples that, before any repair, are not in pieces, floating, unsteady or cut short, for their category.
    marks: [85, 95]
    advice: Raise scan.min_thickness if thin parts break. A lower adventure also helps, but gives more copies.
  sound:
    name: Sound shapes
    means: Samples that are complete, are not rough, and are more than a fragment of a training shape.
    marks: [70, 90]
    advice: Raise backbone.steps, or generate with a lower adventure.
  distinct_forms:
    name: Different shapes in 32 seeds
    means: How many of 32 samples of a category's name are sound, and no copy of an earlier one.
    marks: [10, 20]
    advice: Lower train.flow.guidance, or add more varied models.
  coverage_ratio:
    name: Range of shapes
    means: The next row, over what as many training shapes reach. At 1, samples range as widely as the collection.
    marks: [0.7, 0.9]
    advice: Lower train.flow.guidance.
  coverage:
    name: Held-out shapes reached
    means: Held-out objects that are the nearest to some sample.

Clean meshes:
  closed:
    name: Watertight meshes
    means: Exported meshes with no holes.
  flat_ratio:
    name: Crisp faces
    means: The flat share over that of the originals. At 1, faces are as flat as the collection's.
    marks: [0.5, 0.8]
    advice: Raise backbone.steps.
  flat_share:
    name: Flat share
    means: Pairs of nearby points whose faces agree within 2°. Round things have less.
    better: nearer the originals
  flat_share_of_originals:
    name: Flat share of the originals
    means: The same, for a sample's category or a rebuild's original.
    better: neither
  triangles_median: {name: Usual triangle count, means: The median of the exported meshes., better: lower}
  triangles_most: {name: Largest triangle count, means: Of any exported mesh., better: lower}

Learning the collection:
  on_surface:
    name: Surface in place
    means: The share of a rebuild's surface that is within 0.01 of the original's, on objects about 0.9 long.
    marks: [85, 95]
    advice: Raise backbone.steps, and for a varied collection backbone.generator.hidden.
  original_covered:
    name: Parts kept
    means: The share of the original that lies as near to its rebuild. A lost part lowers it.
    marks: [85, 95]
    advice: Raise scan.min_thickness if thin parts are lost, or else backbone.steps.
  normal_error:
    name: Tilt of faces
    means: The median angle between a rebuild's faces and the original's.
    unit: °
    better: lower
    marks: [8, 4]
    advice: Raise backbone.steps.
  color_kept:
    name: Colours kept
    means: The share of the original where no channel of the rebuild's colour is off by more than 20 of 255.
    marks: [80, 95]
    advice: Raise backbone.generator.paints, or for photographic textures backbone.generator.pattern_size.
  lost_paint:
    name: Rebuilds that lose a paint
    means: Those that keep less than half of some colour that covers over 2% of the original.
    better: lower
    marks: [30, 10]
    advice: Raise backbone.generator.paints and backbone.steps.
  color_psnr: {name: Colour detail, means: "The PSNR of a rebuild's colours. Over 30, errors are hard to see.", unit: " dB"}
  color_psnr_worst_quarter: {name: Colour detail at worst, means: "The same, in the worst quarter of the rebuilds.", unit: " dB"}

Distance from real objects:
  fid:
    name: Distance in pictures
    means: FID, between views of samples and of held-out objects. Training objects show how low it can go.
    better: lower
  kid: {name: "Distance in pictures, unbiased", means: "KID times 1,000. Unlike FID, it does not grow when shapes are few.", better: lower}
  fpd: {name: Distance in shape, means: "FPD, which is FID for points on the surface.", better: lower}
  cov: {name: Held-out shapes matched, means: "COV, with equally many samples and held-out objects.", unit: "%"}
  mmd: {name: Gap to the nearest sample, means: "MMD times 1,000, from each held-out object.", better: lower}
  1nna:
    name: Told from real objects
    means: 1-NNA. How often a shape's nearest neighbour is, like itself, real or generated.
    unit: "%"
    better: nearer 50%
    chance: 50

True captions:
  captions.color:
    name: Captions with the true colour
    means: A held-out object's best caption names the colour that its source gives.
    chance: 9.1
    marks: [70, 90]
    advice: Correct the wrong captions in a file, and name it in caption.corrections.
  captions.subtype:
    name: Captions with the true sub-type
    means: The best caption's noun is the sub-type that the source gives.
    chance: one in the category's sub-types
    marks: [50, 80]
    advice: List the sub-types that you have in vocab.nouns.
  captions.name:
    name: Captions that agree with the catalogue
    means: The best caption's noun is in the object's own name, or the reverse. It is a test only with retrieve.names false.
    chance: one in the category's nouns
