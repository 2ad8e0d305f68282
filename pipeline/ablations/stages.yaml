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
    deps:
      - data/backbone
      - pipeline/__init__.py
      - pipeline/ablations/__init__.py
      - pipeline/ablations/start.py
      - pipeline/stage.py
      - taps3d_core/__init__.py
      - taps3d_core/cluster.py
      - taps3d_core/config.py
      - taps3d_core/device.py
      - taps3d_core/files.py
      - taps3d_core/geometry/__init__.py
      - taps3d_core/geometry/cloud.py
      - taps3d_core/geometry/limits.py
      - taps3d_core/geometry/materials.py
      - taps3d_core/geometry/mesh.py
      - taps3d_core/geometry/tets.py
      - taps3d_core/geometry/topology.py
      - taps3d_core/memory.py
      - taps3d_core/models/__init__.py
      - taps3d_core/models/box.py
      - taps3d_core/models/flow.py
      - taps3d_core/models/generator.py
      - taps3d_core/models/layers.py
      - taps3d_core/models/mappers.py
      - taps3d_core/models/on_lattice.py
      - taps3d_core/models/palette.py
      - taps3d_core/models/store.py
      - taps3d_core/models/triplane.py
      - taps3d_core/parallel.py
      - taps3d_core/pool.py
      - taps3d_core/render/__init__.py
      - taps3d_core/render/backgrounds.py
      - taps3d_core/render/camera.py
      - taps3d_core/render/differentiable.py
      - taps3d_core/render/raster.py
      - taps3d_core/render/raster_triton.py
      - taps3d_core/render/scan.py
      - taps3d_core/render/shading.py
      - taps3d_core/render/views.py
      - taps3d_core/render/visibility.py
      - taps3d_core/seeds.py
      - taps3d_core/tables.py
      - taps3d_core/text/__init__.py
      - taps3d_core/text/clip.py
      - taps3d_core/text/clip_files.py
      - taps3d_core/text/colors.py
      - taps3d_core/text/embedding.py
      - taps3d_core/text/phrases.py
      - taps3d_core/text/retrieval.py
      - taps3d_core/text/towers.py
      - taps3d_core/text/vocabulary.py
      - taps3d_core/training/__init__.py
      - taps3d_core/training/alignment.py
      - taps3d_core/training/checkpoints.py
      - taps3d_core/training/gate.py
      - taps3d_core/training/muon.py
      - taps3d_core/training/optimization.py
      - taps3d_core/training/own_samples.py
      - taps3d_core/training/pairs.py
      - taps3d_core/training/regions.py
      - taps3d_core/training/team.py
      - taps3d_core/training/text_model.py
      - taps3d_core/training/warm_start.py
      - taps3d_core/weights.py
    outs:
      - data/ablations/start

  variant:
    foreach: ${variants}
    do:
      desc: Train the mappers with some params changed, and sample from the prompts that every variant shares.
      wdir: ../..
      cmd: python -m pipeline.ablations.variant ${key}
      params:
        - clip
        - vocab
        - retrieve
        - caption
        - train
        - sample
        - pipeline/ablations/params.yaml:
            - every_variant
            - variants.${key}
      deps:
        - data/ablations/start
        - data/backbone
        - data/captions.parquet
        - data/codes.parquet
        - data/embeddings.parquet
        - data/objects.parquet
        - data/scans
        - data/taxonomy.parquet
        - data/truth.parquet
        - data/views
        - data/vocab.parquet
        - pipeline/__init__.py
        - pipeline/ablations/__init__.py
        - pipeline/ablations/variant.py
        - pipeline/stage.py
        - taps3d_core/__init__.py
        - taps3d_core/cluster.py
        - taps3d_core/config.py
        - taps3d_core/device.py
        - taps3d_core/figures.py
        - taps3d_core/files.py
        - taps3d_core/geometry/__init__.py
        - taps3d_core/geometry/cloud.py
        - taps3d_core/geometry/export.py
        - taps3d_core/geometry/limits.py
        - taps3d_core/geometry/materials.py
        - taps3d_core/geometry/mesh.py
        - taps3d_core/geometry/tets.py
        - taps3d_core/geometry/topology.py
        - taps3d_core/inference.py
        - taps3d_core/memory.py
        - taps3d_core/metrics/__init__.py
        - taps3d_core/metrics/judges.py
        - taps3d_core/metrics/prompts.py
        - taps3d_core/metrics/sampling.py
        - taps3d_core/models/__init__.py
        - taps3d_core/models/box.py
        - taps3d_core/models/flow.py
        - taps3d_core/models/generator.py
        - taps3d_core/models/layers.py
        - taps3d_core/models/mappers.py
        - taps3d_core/models/meshing.py
        - taps3d_core/models/on_lattice.py
        - taps3d_core/models/palette.py
        - taps3d_core/models/store.py
        - taps3d_core/models/triplane.py
        - taps3d_core/parallel.py
        - taps3d_core/pool.py
        - taps3d_core/project.py
        - taps3d_core/render/__init__.py
        - taps3d_core/render/atlas.py
        - taps3d_core/render/backgrounds.py
        - taps3d_core/render/camera.py
        - taps3d_core/render/charts.py
        - taps3d_core/render/differentiable.py
        - taps3d_core/render/raster.py
        - taps3d_core/render/raster_triton.py
        - taps3d_core/render/scan.py
        - taps3d_core/render/shading.py
        - taps3d_core/render/sheets.py
        - taps3d_core/render/views.py
        - taps3d_core/render/visibility.py
        - taps3d_core/seeds.py
        - taps3d_core/tables.py
        - taps3d_core/text/__init__.py
        - taps3d_core/text/captions.py
        - taps3d_core/text/clip.py
        - taps3d_core/text/clip_files.py
        - taps3d_core/text/colors.py
        - taps3d_core/text/embedding.py
        - taps3d_core/text/phrases.py
        - taps3d_core/text/retrieval.py
        - taps3d_core/text/towers.py
        - taps3d_core/text/vocabulary.py
        - taps3d_core/training/__init__.py
        - taps3d_core/training/alignment.py
        - taps3d_core/training/checkpoints.py
        - taps3d_core/training/gate.py
        - taps3d_core/training/muon.py
        - taps3d_core/training/optimization.py
        - taps3d_core/training/own_samples.py
        - taps3d_core/training/pairs.py
        - taps3d_core/training/regions.py
        - taps3d_core/training/team.py
        - taps3d_core/training/text_model.py
        - taps3d_core/training/warm_start.py
        - taps3d_core/weights.py
      outs:
        - data/ablations/variants/${key}

  table:
    desc: Score every variant, and draw them side by side.
    wdir: ../..
    cmd: python -m pipeline.ablations.table
    params:
      - evaluate
      - pipeline/ablations/params.yaml: [variants]
    deps:
      - ${evaluate.pointnet}
      - data/ablations/variants
      - data/captions.parquet
      - data/meshes
      - data/objects.parquet
      - data/truth.parquet
      - data/views
      - pipeline/__init__.py
      - pipeline/ablations/__init__.py
      - pipeline/ablations/table.py
      - pipeline/stage.py
      - taps3d_core/__init__.py
      - taps3d_core/ablation.py
      - taps3d_core/cluster.py
      - taps3d_core/config.py
      - taps3d_core/device.py
      - taps3d_core/figures.py
      - taps3d_core/files.py
      - taps3d_core/geometry/__init__.py
      - taps3d_core/geometry/cloud.py
      - taps3d_core/geometry/export.py
      - taps3d_core/geometry/limits.py
      - taps3d_core/geometry/materials.py
      - taps3d_core/geometry/mesh.py
      - taps3d_core/geometry/tets.py
      - taps3d_core/geometry/topology.py
      - taps3d_core/inference.py
      - taps3d_core/memory.py
      - taps3d_core/metrics/__init__.py
      - taps3d_core/metrics/chamfer.py
      - taps3d_core/metrics/distances.py
      - taps3d_core/metrics/frechet.py
      - taps3d_core/metrics/geometry_scores.py
      - taps3d_core/metrics/image_scores.py
      - taps3d_core/metrics/inception.py
      - taps3d_core/metrics/judges.py
      - taps3d_core/metrics/point_sets.py
      - taps3d_core/metrics/pointnet.py
      - taps3d_core/metrics/r_precision.py
      - taps3d_core/metrics/scorecard.py
      - taps3d_core/metrics/treegan.py
      - taps3d_core/models/__init__.py
      - taps3d_core/models/box.py
      - taps3d_core/models/flow.py
      - taps3d_core/models/generator.py
      - taps3d_core/models/layers.py
      - taps3d_core/models/mappers.py
      - taps3d_core/models/meshing.py
      - taps3d_core/models/on_lattice.py
      - taps3d_core/models/store.py
      - taps3d_core/models/triplane.py
      - taps3d_core/pages.py
      - taps3d_core/parallel.py
      - taps3d_core/pool.py
      - taps3d_core/render/__init__.py
      - taps3d_core/render/atlas.py
      - taps3d_core/render/backgrounds.py
      - taps3d_core/render/camera.py
      - taps3d_core/render/charts.py
      - taps3d_core/render/raster.py
      - taps3d_core/render/scan.py
      - taps3d_core/render/shading.py
      - taps3d_core/render/sheets.py
      - taps3d_core/render/views.py
      - taps3d_core/report.py
      - taps3d_core/seeds.py
      - taps3d_core/tables.py
      - taps3d_core/text/__init__.py
      - taps3d_core/text/clip.py
      - taps3d_core/text/clip_files.py
      - taps3d_core/text/embedding.py
      - taps3d_core/text/phrases.py
      - taps3d_core/text/towers.py
      - taps3d_core/training/__init__.py
      - taps3d_core/training/checkpoints.py
      - taps3d_core/training/muon.py
      - taps3d_core/training/optimization.py
      - taps3d_core/weights.py
    outs:
      - reports/ablations.json: {cache: false}
      - reports/ablations.md: {cache: false}
      - reports/ablations.jpg: {cache: false}
