# The paper as written, for one class of ShapeNet and its GET3D checkpoint. docs/paper.md compares it with the authors' code.
render:
  engine: blender
  size: 1024
scan:
  samples: 64 # only a compact backbone needs them
embed:
  recipe: paper
  views: 24
retrieve:
  top_nouns: 3
  top_adjectives: 6
caption:
  per_object: 20
  withhold: false
train:
  mapper: paper
  flow: {width: 1024}
  own_samples: 20000 # used only if warm_steps is raised
  warm_steps: 0
  blend: 0.5
  align:
    steps: 15625 # 250,000 images
    batch: 16
    geometry_rate: 0.004
    texture_rate: 0.0005
    anchor: 0.0
    size: 1024
sample:
  per_category: 5000
  probes: 50
  most: null
  full: true
  views: 10
  size: 1024
  texture_size: 2048
evaluate:
  inception: inception-2015-12-05
  real_objects: null
  real_views: 100
  chamfer_points: 2048

by_category:
  car:
    prepare: {categories: {car: "02958343"}, longest_side: 0.9}
    backbone: {published: {category: car}}
  chair:
    prepare: {categories: {chair: "03001627"}, longest_side: 0.7}
    backbone: {published: {category: chair}}
  motorbike:
    prepare: {categories: {motorbike: "03790512"}, longest_side: 0.9}
    render: {views: 100}
    backbone: {published: {category: motorbike}}
  table:
    prepare: {categories: {table: "04379243"}, longest_side: 0.7}
    backbone: {published: {category: table}}
