# The chairs, sofas and tables of the Sweet Home 3D libraries: `apt-get install sweethome3d-furniture`.
prepare:
  source: /usr/share/sweethome3d/furniture
  categories:
    sofa: sofa|couch
    chair: ^(?!wheel).*(chair|stool)$|^chair with|^class seat
    table: ^(?!pool|football|changing|dressing).*(table|desk)$|^table (with|on)
scan:
  min_thickness: 0.028
  accents: false
embed:
  views: 10
  arc: 150
vocab:
  nouns:
    chair: [dining chair, armchair, stool, office chair, folding chair, lounge chair]
    sofa: [sofa, l-shaped sofa, loveseat, futon]
    table: [dining table, round table, coffee table, desk, bedside table]
retrieve:
  balance: 0.5
caption:
  parts:
    chair: [seat, legs]
    sofa: [seat, legs]
    table: [top, legs]
backbone:
  steps: 3400
  stretch: 0.13
train:
  borrow: 0.5
  blend: 0.0
sample:
  per_category: 134
  probes: 70
report:
  prompts:
    - a blue sofa
    - a brown leather couch
    - a red armchair
    - a wooden chair
    - a green stool
    - a white round table
    - a black desk
    - a table with a white top and black legs
