# Change a value and run `dvc repro`: only the stages that it affects run again.
# The device and the number of workers are not params: see TAPS3D_DEVICE and TAPS3D_WORKERS in docs/pipeline.md.
# Times are for two cores. Each `seed` gives another draw of its own stage.
# `pipeline/none` stands for no file, since DVC can depend only on a path that exists.

clip: # an open_clip model: it reads prompts and gives the training loss
  model: ViT-B-32-quickgelu
  pretrained: openai

prepare:
  source: taps3d_core/sources/builtin # or a folder or zip of meshes, ShapeNet, GET3D's renders, or .sh3f libraries
  per_category: 64 # built-in objects in each of its four categories; the data stages' time grows with it
  categories: {} # category -> regular expression on the models' names, or ShapeNet's synset id in quotes; empty takes all
  hold_out: true # keeps 3 objects in 10 for scoring; false trains on every one, and gives no FID, FPD or coverage
  splits: pipeline/none # a folder with train.txt, val.txt and test.txt, in place of the 7:1:2 hash
  renders: pipeline/none # a folder that GET3D's scripts rendered, whose views then replace our own
  up: +y # axes of the meshes in a folder
  front: +z
  longest_side: null # of every object; null takes the most that fits, up to 0.9
  max_texture: 512 # larger textures are scaled down to this many pixels
  seed: 0

render:
  engine: builtin # or blender: Cycles with GET3D's lights, hundreds of times slower
  views: 24 # an object; training draws its real pictures from them. Time and disk are proportional
  size: 224 # pixels a side; time and disk grow with its square
  seed: 0

scan:
  samples: 49152 # distance samples an object; time and disk are proportional, and `backbone` holds them all in memory
  min_thickness: 0.018 # shapes are learned this much thicker, and export takes most off again; finer gaps close. Objects are about 0.9 long
  seed: 0

embed:
  recipe: checked # SigLIP and measures of the mesh; or paper: CLIP alone, with any adjective among its tokens
  views: 2 # views an object that the image model looks at; this stage's time is proportional
  arc: 360 # degrees around the front that they come from; from behind, an armchair looks like a stool

vocab:
  add: [] # adjectives of your own, or parts such as "with a turret"
  ban: [] # words never to use
  # By category, such as {chair: [armchair, stool]}. Any other's are ShapeNet's taxonomy's, or its kinds in taps3d's list.
  nouns: {}

retrieve:
  top_nouns: 3 # at most; the paper's K1
  top_adjectives: 6 # at most; the paper's K2
  names: true # take nouns from the names of files and in catalogues, where the views agree
  labels: pipeline/none # a CSV file with object_id, and name or caption; each is used if the views agree

caption:
  per_object: 20 # captions kept at most; more cost only disk, and the worse ones are seldom drawn
  withhold: true # training never sees one pair of words in ten, so that evaluation has new combinations
  corrections: pipeline/none # a CSV file with object_id and caption, which replace that object's captions
  parts: {} # your names for a category's body and support, such as {chair: [seat, legs]}

backbone:
  published: # import one of GET3D's generators, in place of training by the values below
    category: null # car, chair, motorbike or table
    checkpoint: pipeline/none # its .pt file; with none, it is downloaded (CC BY-NC-SA 4.0)
    cube: null # GET3D's dmtet_scale; null takes the published class's
    truncation: 1.0 # lower gives safer and less varied shapes; the authors' code has 0.7
  generator:
    form_dim: 48 # size of a shape's code; costs little
    hidden: null # units that the planes are made from, and so the model's size; null takes 64 to 192, by the number of shapes
    planes: 40 # texels a side; the model's size grows with its square
    head_width: 32 # hidden units that turn the planes' features into distance and paint
    paints: 12 # the most that a shape may have; beyond it, the smallest join those most like them
    pattern_size: 128 # texels a side of a shape's own markings; no cost where every paint is plain
    lattice: 152 # meshing resolution; keep it over 2.6 / scan.min_thickness, or sheets get holes
  steps: 2400 # the largest cost of a run; more gives cleaner leaves and slats
  batch: 32 # shapes a step; time is proportional
  rate: 0.003 # lower it if the loss stops being finite
  code_noise: 0.04 # how inexact a code may be; more gives softer detail
  stretch: 0.08 # the mappers also learn boxes stretched by up to twice this share along each axis; helps small collections
  prior: {width: 192, depth: 3, steps: 16, guidance: 1.0, restarts: 0} # the unconditional mappers
  prior_steps: 1200 # about 10 ms each; the prior is a baseline of sample.full
  seed: 0

train:
  mapper: flow # or paper: the one-pass networks of its appendix B
  # More guidance follows the prompt closer, with less variety. Restarts keep shapes from falling between two kinds.
  flow: {width: 256, depth: 3, steps: 16, guidance: 1.5, restarts: 2}
  conditioning: caption # or image: Lafite's way, which trains on the views' embeddings in place of captions'
  pairs: 100000 # (text, code) pairs for the warm start; with mapper paper, CLIP takes a second for each 2,500
  repaint: true # most pairs are of copies that are stretched or repainted to make a word true, in people's wording
  grafts: 8 # new shapes to learn for each training shape, each with a part of a like one; 0 gives copies
  own_samples: 0 # pair captions with this many of the backbone's own samples instead; a published one needs thousands
  warm_steps: 1800 # about 0.1 s each with bfloat16, and 0.25 s without; the paper has 0
  color_penalty: 2.0 # for mapper paper only: keeps colour words from changing the shape
  blend: 0.0 # how far codes vary, as a share of how like shapes differ; only a published backbone's vary soundly
  distil_steps: 1000 # for mapper paper only
  align: # L_clip + L_img
    steps: 10 # each costs 0.1 to 0.4 s an example, mostly in CLIP
    batch: 8 # examples a step, over all processes
    geometry_rate: 0.00001 # Adam's, for each mapper; higher ones break shapes
    texture_rate: 0.00005
    clip_weight: 1.0 # of L_clip, a rendering against its caption
    image_weight: 1.0 # of L_img, a rendering against a real view
    anchor: 2.0 # holds codes near the warm start's; the paper has 0
    backgrounds: true # random ones, the same for each real and generated pair; false gives black
    size: 224 # pixels a side of the renderings; the paper has 1024
    average: 5000 # half-life, in examples, of the mappers' moving average, which is what is kept; 0 keeps the last step's
    first_layer_gain: 1.0 # mapper paper: a factor on the rate of the layer where the text joins the noise
    decay: 0.0 # the last share of the steps, over which the rates fall to 0; the paper has 0
  looks: # for mapper flow: words that no caption holds, whose paint L_clip teaches
    words: [rusty, charred, snowy, icy, fiery, camouflaged, autumnal, sandy, grassy, ghostly, candy, police]
    steps: 50 # of align.batch examples; allow about four for each word
    rate: 0.1
  seed: 0

sample:
  split: test # tune on val
  per_category: 40 # shapes from held-out objects' captions, for FID, FPD and coverage; the dearest kind
  probes: 20 # shapes a category for each of three tests: unseen captions, colour and sub-type, and two colours
  most: 180 # of those shapes in all, which bounds the time of `sample` and `evaluate`; null for no limit
  names: 4 # the largest categories, of at least 15 training shapes, whose names get 32 seeds to count distinct forms
  rebuilds: 40 # training objects that are decoded from their own codes and compared with their originals
  full: false # true adds two baselines, and KID, COV, MMD and 1-NNA; about twice the time
  views: 1 # of each shape, for FID
  size: 224 # of those views; real ones are resized to match
  texture_size: null # of the shapes judged; null takes what `generate` does, the least that their paint allows
  seed: 0

evaluate:
  scorer: # for R-Precision; not the model that training used
    model: ViT-B-16-quickgelu
    pretrained: openai
  inception: inception_v3.tv_in1k # for FID and KID: a timm model, or the standard inception-2015-12-05
  real_objects: 40 # held-out objects in all whose views enter FID and R-Precision; null for all
  real_views: 2 # of each, for FID
  pointnet: pipeline/none # TreeGAN's cls_model_39.pth, for FPD; with none, one trained on the collection
  pointnet_steps: 300 # for the one trained here, which also judges category; about 15 ms each
  chamfer_points: 1024 # for COV, MMD and 1-NNA, whose time grows with its square; the usual is 2048
  seed: 0

report:
  prompts: [] # rows of reports/samples.jpg; empty takes the categories' names, plain and in their commonest colours
  seeds: 8 # columns of that sheet
