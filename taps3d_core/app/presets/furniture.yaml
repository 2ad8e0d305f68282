# The chairs, sofas and tables of the Sweet Home 3D libraries: `apt-get install sweethome3d-furniture`.
prepare:
  source: /usr/share/sweethome3d/furniture
  categories:
    sofa: sofa|couch
    chair: ^(?!wheel).*(chair|stool)$|^chair with|^class seat
    table: ^(?!pool|football|changing|dressing).*(table|desk)$|^table (with|on)
