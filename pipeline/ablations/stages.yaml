# `taps3d ablate` copies this file to dvc.yaml and runs it. Under that name from the start, its stages would show in every
# `dvc status`, and their missing outputs would fail `dvc pull`. params.yaml beside it lists the variants.
vars:
  - ../../params.yaml

stages:
  start:
    desc: Give the backbone GET3D's mapping networks, from which each variant of the paper's training starts.
    wdir: ../..
    cmd: python -m pipeline.ablations.start
    params: [train.distil_steps]
    deps: [
      data/backbone,
      pipeline/ablations/start.py, pipeline/stage.py, taps3d_core/mappers, taps3d_core/optim, taps3d_core/captions,
      taps3d_core/scan, taps3d_core/models, taps3d_core/clip, taps3d_core/render, taps3d_core/geometry,
      taps3d_core/prompts, taps3d_core/runtime,
    ]
    outs: [data/ablations/start]

  variant:
    foreach: ${variants}
    do:
      desc: Train the mappers with some params changed, and sample from the prompts that every variant shares.
      wdir: ../..
      cmd: python -m pipeline.ablations.variant ${key}
      params:
        - clip
        - embed
        - vocab
        - retrieve
        - caption
        - train
        - sample
        - pipeline/ablations/params.yaml:
            - every_variant
            - variants.${key}
      deps: [
        data/ablations/start, data/backbone, data/captions.parquet, data/codes.parquet, data/meshes,
        data/objects.parquet, data/taxonomy.parquet, data/truth.parquet, data/views, data/vocab.parquet,
        pipeline/ablations/variant.py, pipeline/stage.py, taps3d_core,
      ]
      outs:
        - data/ablations/variants/${key}

  table:
    desc: Score every variant, and draw them side by side.
    wdir: ../..
    cmd: python -m pipeline.ablations.table
    params:
      - evaluate
      - pipeline/ablations/params.yaml: [variants]
    deps: [
      "${evaluate.pointnet}", data/ablations/variants, data/captions.parquet, data/meshes, data/objects.parquet,
      data/truth.parquet, data/views,
      pipeline/ablations/table.py, pipeline/stage.py, taps3d_core/reports, taps3d_core/metrics,
      taps3d_core/inference.py, taps3d_core/export, taps3d_core/optim, taps3d_core/captions, taps3d_core/models,
      taps3d_core/prompts, taps3d_core/clip, taps3d_core/render, taps3d_core/geometry, taps3d_core/runtime,
    ]
    outs:
      - reports/ablations.json: {cache: false}
      - reports/ablations.md: {cache: false}
      - reports/ablations.jpg: {cache: false}
