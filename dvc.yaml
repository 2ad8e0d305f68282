# A stage depends on the data that it reads and on each file that it imports. `python tests/stages.py` updates the latter.
stages:
  check:
    desc: Check all the params, and the files and weights that they name, before any heavy work.
    cmd: python -m pipeline.check
    params:
      - params.yaml:
    deps:
      - ${prepare.source}
      - ${prepare.splits}
      - ${prepare.renders}
      - ${backbone.published.checkpoint}
      - ${evaluate.pointnet}
      - pipeline/__init__.py
      - pipeline/check.py
      - pipeline/stage.py
      - taps3d_core/__init__.py
      - taps3d_core/builtin/__init__.py
      - taps3d_core/builtin/cars.py
      - taps3d_core/builtin/catalog.py
      - taps3d_core/builtin/furniture.py
      - taps3d_core/builtin/motorbikes.py
      - taps3d_core/builtin/paints.py
      - taps3d_core/builtin/solids.py
      - taps3d_core/checks.py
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
      - taps3d_core/geometry/obj.py
      - taps3d_core/geometry/read.py
      - taps3d_core/geometry/scene.py
      - taps3d_core/geometry/tets.py
      - taps3d_core/geometry/textures.py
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
      - taps3d_core/metrics/prompts.py
      - taps3d_core/metrics/r_precision.py
      - taps3d_core/metrics/scorecard.py
      - taps3d_core/metrics/treegan.py
      - taps3d_core/models/__init__.py
      - taps3d_core/models/box.py
      - taps3d_core/models/flow.py
      - taps3d_core/models/generator.py
      - taps3d_core/models/get3d.py
      - taps3d_core/models/layers.py
      - taps3d_core/models/mappers.py
      - taps3d_core/models/meshing.py
      - taps3d_core/models/on_lattice.py
      - taps3d_core/models/palette.py
      - taps3d_core/models/store.py
      - taps3d_core/models/triplane.py
      - taps3d_core/parallel.py
      - taps3d_core/pool.py
      - taps3d_core/render/__init__.py
      - taps3d_core/render/atlas.py
      - taps3d_core/render/backgrounds.py
      - taps3d_core/render/blender.py
      - taps3d_core/render/blender_script.py
      - taps3d_core/render/camera.py
      - taps3d_core/render/charts.py
      - taps3d_core/render/dataset.py
      - taps3d_core/render/differentiable.py
      - taps3d_core/render/raster.py
      - taps3d_core/render/raster_triton.py
      - taps3d_core/render/scan.py
      - taps3d_core/render/shading.py
      - taps3d_core/render/sheets.py
      - taps3d_core/render/views.py
      - taps3d_core/render/visibility.py
      - taps3d_core/report.py
      - taps3d_core/seeds.py
      - taps3d_core/sources/__init__.py
      - taps3d_core/sources/archive.py
      - taps3d_core/sources/entry.py
      - taps3d_core/sources/folder.py
      - taps3d_core/sources/listing.py
      - taps3d_core/sources/rendered.py
      - taps3d_core/sources/shapenet.py
      - taps3d_core/sources/splits.py
      - taps3d_core/sources/sweethome.py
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
      - taps3d_core/training/backbone.py
      - taps3d_core/training/checkpoints.py
      - taps3d_core/training/gate.py
      - taps3d_core/training/muon.py
      - taps3d_core/training/optimization.py
      - taps3d_core/training/own_samples.py
      - taps3d_core/training/pairs.py
      - taps3d_core/training/regions.py
      - taps3d_core/training/targets.py
      - taps3d_core/training/team.py
      - taps3d_core/training/text_model.py
      - taps3d_core/training/warm_start.py
      - taps3d_core/weights.py
    outs:
      - data/checked

  prepare:
    desc: Read the source, pose and normalise its meshes, and split them.
    cmd: python -m pipeline.prepare
    params: [prepare]
    deps:
      - ${prepare.source}
      - ${prepare.splits}
      - ${prepare.renders}
      - data/checked
      - pipeline/__init__.py
      - pipeline/prepare.py
      - pipeline/stage.py
      - taps3d_core/__init__.py
      - taps3d_core/builtin/__init__.py
      - taps3d_core/builtin/cars.py
      - taps3d_core/builtin/catalog.py
      - taps3d_core/builtin/furniture.py
      - taps3d_core/builtin/motorbikes.py
      - taps3d_core/builtin/paints.py
      - taps3d_core/builtin/solids.py
      - taps3d_core/cluster.py
      - taps3d_core/config.py
      - taps3d_core/files.py
      - taps3d_core/geometry/__init__.py
      - taps3d_core/geometry/limits.py
      - taps3d_core/geometry/materials.py
      - taps3d_core/geometry/mesh.py
      - taps3d_core/geometry/obj.py
      - taps3d_core/geometry/read.py
      - taps3d_core/geometry/scene.py
      - taps3d_core/geometry/textures.py
      - taps3d_core/geometry/topology.py
      - taps3d_core/memory.py
      - taps3d_core/pages.py
      - taps3d_core/parallel.py
      - taps3d_core/pool.py
      - taps3d_core/render/__init__.py
      - taps3d_core/render/camera.py
      - taps3d_core/render/raster.py
      - taps3d_core/render/scan.py
      - taps3d_core/render/shading.py
      - taps3d_core/render/sheets.py
      - taps3d_core/render/views.py
      - taps3d_core/seeds.py
      - taps3d_core/sources/__init__.py
      - taps3d_core/sources/archive.py
      - taps3d_core/sources/collection.py
      - taps3d_core/sources/entry.py
      - taps3d_core/sources/folder.py
      - taps3d_core/sources/listing.py
      - taps3d_core/sources/overview.py
      - taps3d_core/sources/rendered.py
      - taps3d_core/sources/shapenet.py
      - taps3d_core/sources/splits.py
      - taps3d_core/sources/sweethome.py
      - taps3d_core/tables.py
    outs:
      - data/meshes
      - data/objects.parquet
      - data/truth.parquet
      - data/taxonomy.parquet
      - data/problems.parquet
      - reports/collection.html: {cache: false}

  render:
    desc: Render seeded views of every object, or take those that GET3D's scripts rendered.
    cmd: python -m pipeline.render
    params: [prepare.renders, render]
    deps:
      - ${prepare.renders}
      - data/meshes
      - pipeline/__init__.py
      - pipeline/render.py
      - pipeline/stage.py
      - taps3d_core/__init__.py
      - taps3d_core/cluster.py
      - taps3d_core/config.py
      - taps3d_core/files.py
      - taps3d_core/geometry/__init__.py
      - taps3d_core/geometry/limits.py
      - taps3d_core/geometry/materials.py
      - taps3d_core/geometry/mesh.py
      - taps3d_core/geometry/topology.py
      - taps3d_core/memory.py
      - taps3d_core/parallel.py
      - taps3d_core/pool.py
      - taps3d_core/render/__init__.py
      - taps3d_core/render/blender.py
      - taps3d_core/render/blender_script.py
      - taps3d_core/render/camera.py
      - taps3d_core/render/dataset.py
      - taps3d_core/render/raster.py
      - taps3d_core/render/shading.py
      - taps3d_core/render/views.py
      - taps3d_core/seeds.py
      - taps3d_core/sources/__init__.py
      - taps3d_core/sources/rendered.py
      - taps3d_core/tables.py
    outs:
      - data/views

  scan:
    desc: Measure every object, distances to its surface, its colours and its regions.
    cmd: python -m pipeline.scan
    params: [scan]
    deps:
      - data/meshes
      - pipeline/__init__.py
      - pipeline/scan.py
      - pipeline/stage.py
      - taps3d_core/__init__.py
      - taps3d_core/cluster.py
      - taps3d_core/config.py
      - taps3d_core/files.py
      - taps3d_core/geometry/__init__.py
      - taps3d_core/geometry/cloud.py
      - taps3d_core/geometry/limits.py
      - taps3d_core/geometry/materials.py
      - taps3d_core/geometry/mesh.py
      - taps3d_core/geometry/topology.py
      - taps3d_core/memory.py
      - taps3d_core/parallel.py
      - taps3d_core/pool.py
      - taps3d_core/render/__init__.py
      - taps3d_core/render/raster.py
      - taps3d_core/render/scan.py
      - taps3d_core/render/shading.py
      - taps3d_core/seeds.py
      - taps3d_core/tables.py
      - taps3d_core/training/__init__.py
      - taps3d_core/training/regions.py
      - taps3d_core/training/targets.py
    outs:
      - data/scans

  embed:
    desc: Embed every object's views with CLIP.
    cmd: python -m pipeline.embed
    params: [clip, embed]
    deps:
      - data/views
      - pipeline/__init__.py
      - pipeline/embed.py
      - pipeline/stage.py
      - taps3d_core/__init__.py
      - taps3d_core/cluster.py
      - taps3d_core/config.py
      - taps3d_core/device.py
      - taps3d_core/files.py
      - taps3d_core/geometry/__init__.py
      - taps3d_core/geometry/mesh.py
      - taps3d_core/geometry/topology.py
      - taps3d_core/memory.py
      - taps3d_core/parallel.py
      - taps3d_core/pool.py
      - taps3d_core/render/__init__.py
      - taps3d_core/render/backgrounds.py
      - taps3d_core/render/camera.py
      - taps3d_core/render/raster.py
      - taps3d_core/render/shading.py
      - taps3d_core/render/views.py
      - taps3d_core/seeds.py
      - taps3d_core/tables.py
      - taps3d_core/text/__init__.py
      - taps3d_core/text/clip.py
      - taps3d_core/text/clip_files.py
      - taps3d_core/text/embedding.py
      - taps3d_core/text/towers.py
      - taps3d_core/weights.py
    outs:
      - data/embeddings.parquet

  vocab:
    desc: Choose the nouns and adjectives that captions may use.
    cmd: python -m pipeline.vocab
    params: [clip, vocab]
    deps:
      - data/taxonomy.parquet
      - data/embeddings.parquet
      - data/objects.parquet
      - pipeline/__init__.py
      - pipeline/stage.py
      - pipeline/vocab.py
      - taps3d_core/__init__.py
      - taps3d_core/config.py
      - taps3d_core/device.py
      - taps3d_core/files.py
      - taps3d_core/geometry/__init__.py
      - taps3d_core/geometry/limits.py
      - taps3d_core/geometry/materials.py
      - taps3d_core/memory.py
      - taps3d_core/pool.py
      - taps3d_core/seeds.py
      - taps3d_core/tables.py
      - taps3d_core/text/__init__.py
      - taps3d_core/text/clip.py
      - taps3d_core/text/clip_files.py
      - taps3d_core/text/colors.py
      - taps3d_core/text/phrases.py
      - taps3d_core/text/towers.py
      - taps3d_core/text/vocabulary.py
      - taps3d_core/weights.py
    outs:
      - data/vocab.parquet

  retrieve:
    desc: Retrieve each object's top nouns and adjectives.
    cmd: python -m pipeline.retrieve
    params: [clip, retrieve]
    deps:
      - data/embeddings.parquet
      - data/objects.parquet
      - data/scans
      - data/vocab.parquet
      - pipeline/__init__.py
      - pipeline/retrieve.py
      - pipeline/stage.py
      - taps3d_core/__init__.py
      - taps3d_core/config.py
      - taps3d_core/device.py
      - taps3d_core/files.py
      - taps3d_core/geometry/__init__.py
      - taps3d_core/geometry/cloud.py
      - taps3d_core/geometry/limits.py
      - taps3d_core/geometry/materials.py
      - taps3d_core/memory.py
      - taps3d_core/pool.py
      - taps3d_core/seeds.py
      - taps3d_core/tables.py
      - taps3d_core/text/__init__.py
      - taps3d_core/text/clip.py
      - taps3d_core/text/clip_files.py
      - taps3d_core/text/colors.py
      - taps3d_core/text/phrases.py
      - taps3d_core/text/retrieval.py
      - taps3d_core/text/towers.py
      - taps3d_core/weights.py
    outs:
      - data/words.parquet

  caption:
    desc: Template each object's words into captions, and keep the best.
    cmd: python -m pipeline.caption
    params: [caption, clip]
    deps:
      - data/embeddings.parquet
      - data/objects.parquet
      - data/words.parquet
      - pipeline/__init__.py
      - pipeline/caption.py
      - pipeline/stage.py
      - taps3d_core/__init__.py
      - taps3d_core/config.py
      - taps3d_core/device.py
      - taps3d_core/files.py
      - taps3d_core/geometry/__init__.py
      - taps3d_core/geometry/cloud.py
      - taps3d_core/geometry/limits.py
      - taps3d_core/geometry/materials.py
      - taps3d_core/memory.py
      - taps3d_core/pool.py
      - taps3d_core/seeds.py
      - taps3d_core/tables.py
      - taps3d_core/text/__init__.py
      - taps3d_core/text/captions.py
      - taps3d_core/text/clip.py
      - taps3d_core/text/clip_files.py
      - taps3d_core/text/colors.py
      - taps3d_core/text/phrases.py
      - taps3d_core/text/retrieval.py
      - taps3d_core/text/towers.py
      - taps3d_core/weights.py
    outs:
      - data/captions.parquet

  backbone:
    desc: Train the unconditional generator on the train split, or import a published one.
    cmd: python -m pipeline.backbone
    params: [backbone]
    deps:
      - ${backbone.published.checkpoint}
      - data/objects.parquet
      - data/scans
      - pipeline/__init__.py
      - pipeline/backbone.py
      - pipeline/stage.py
      - taps3d_core/__init__.py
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
      - taps3d_core/models/get3d.py
      - taps3d_core/models/layers.py
      - taps3d_core/models/mappers.py
      - taps3d_core/models/on_lattice.py
      - taps3d_core/models/palette.py
      - taps3d_core/models/store.py
      - taps3d_core/models/triplane.py
      - taps3d_core/pool.py
      - taps3d_core/render/__init__.py
      - taps3d_core/render/raster.py
      - taps3d_core/render/scan.py
      - taps3d_core/render/shading.py
      - taps3d_core/seeds.py
      - taps3d_core/sources/__init__.py
      - taps3d_core/sources/splits.py
      - taps3d_core/tables.py
      - taps3d_core/training/__init__.py
      - taps3d_core/training/backbone.py
      - taps3d_core/training/checkpoints.py
      - taps3d_core/training/muon.py
      - taps3d_core/training/optimization.py
      - taps3d_core/training/regions.py
      - taps3d_core/training/targets.py
      - taps3d_core/training/team.py
      - taps3d_core/training/warm_start.py
      - taps3d_core/weights.py
    outs:
      - data/backbone
      - data/codes.parquet
      - reports/backbone.csv: {cache: false}

  train:
    desc: Train the text mappers on the frozen backbone.
    cmd: python -m pipeline.train
    params: [clip, train]
    deps:
      - data/backbone
      - data/captions.parquet
      - data/codes.parquet
      - data/scans
      - data/views
      - data/vocab.parquet
      - pipeline/__init__.py
      - pipeline/stage.py
      - pipeline/train.py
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
      - data/model
      - data/warm_start
      - reports/warm_start.csv: {cache: false}
      - reports/train.csv: {cache: false}

  sample:
    desc: Generate shapes from unseen prompts, and from the baselines.
    cmd: python -m pipeline.sample
    params: [caption.parts, sample]
    deps:
      - data/backbone
      - data/captions.parquet
      - data/codes.parquet
      - data/model
      - data/truth.parquet
      - data/warm_start
      - pipeline/__init__.py
      - pipeline/sample.py
      - pipeline/stage.py
      - taps3d_core/__init__.py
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
      - taps3d_core/models/store.py
      - taps3d_core/models/triplane.py
      - taps3d_core/pool.py
      - taps3d_core/render/__init__.py
      - taps3d_core/render/atlas.py
      - taps3d_core/render/camera.py
      - taps3d_core/render/charts.py
      - taps3d_core/render/raster.py
      - taps3d_core/render/scan.py
      - taps3d_core/render/shading.py
      - taps3d_core/render/sheets.py
      - taps3d_core/render/views.py
      - taps3d_core/seeds.py
      - taps3d_core/tables.py
      - taps3d_core/text/__init__.py
      - taps3d_core/text/captions.py
      - taps3d_core/text/clip.py
      - taps3d_core/text/clip_files.py
      - taps3d_core/text/colors.py
      - taps3d_core/text/phrases.py
      - taps3d_core/text/retrieval.py
      - taps3d_core/text/towers.py
      - taps3d_core/weights.py
    outs:
      - data/samples
      - data/samples.parquet

  evaluate:
    desc: Score the samples against real objects.
    cmd: python -m pipeline.evaluate
    params: [evaluate]
    deps:
      - ${evaluate.pointnet}
      - data/captions.parquet
      - data/meshes
      - data/objects.parquet
      - data/samples
      - data/samples.parquet
      - data/truth.parquet
      - data/views
      - pipeline/__init__.py
      - pipeline/evaluate.py
      - pipeline/stage.py
      - taps3d_core/__init__.py
      - taps3d_core/cluster.py
      - taps3d_core/config.py
      - taps3d_core/device.py
      - taps3d_core/files.py
      - taps3d_core/geometry/__init__.py
      - taps3d_core/geometry/cloud.py
      - taps3d_core/geometry/mesh.py
      - taps3d_core/geometry/topology.py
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
      - taps3d_core/parallel.py
      - taps3d_core/pool.py
      - taps3d_core/render/__init__.py
      - taps3d_core/render/backgrounds.py
      - taps3d_core/render/camera.py
      - taps3d_core/render/raster.py
      - taps3d_core/render/scan.py
      - taps3d_core/render/shading.py
      - taps3d_core/render/views.py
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
    metrics:
      - reports/metrics.json: {cache: false}

  report:
    desc: Draw the sample and caption sheets, and put the whole run on one page.
    cmd: python -m pipeline.report
    params: [report]
    deps:
      - data/captions.parquet
      - data/model
      - data/samples.parquet
      - data/views
      - data/objects.parquet
      - reports/metrics.json
      - reports/backbone.csv
      - reports/warm_start.csv
      - reports/train.csv
      - pipeline/__init__.py
      - pipeline/report.py
      - pipeline/stage.py
      - taps3d_core/__init__.py
      - taps3d_core/config.py
      - taps3d_core/device.py
      - taps3d_core/figures.py
      - taps3d_core/files.py
      - taps3d_core/geometry/__init__.py
      - taps3d_core/geometry/export.py
      - taps3d_core/geometry/limits.py
      - taps3d_core/geometry/materials.py
      - taps3d_core/geometry/mesh.py
      - taps3d_core/geometry/tets.py
      - taps3d_core/geometry/topology.py
      - taps3d_core/inference.py
      - taps3d_core/memory.py
      - taps3d_core/metrics/__init__.py
      - taps3d_core/metrics/r_precision.py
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
      - taps3d_core/pool.py
      - taps3d_core/render/__init__.py
      - taps3d_core/render/atlas.py
      - taps3d_core/render/camera.py
      - taps3d_core/render/charts.py
      - taps3d_core/render/raster.py
      - taps3d_core/render/shading.py
      - taps3d_core/render/sheets.py
      - taps3d_core/render/views.py
      - taps3d_core/report.py
      - taps3d_core/report_page.py
      - taps3d_core/seeds.py
      - taps3d_core/tables.py
      - taps3d_core/text/__init__.py
      - taps3d_core/text/clip.py
      - taps3d_core/text/clip_files.py
      - taps3d_core/text/towers.py
      - taps3d_core/weights.py
    outs:
      - reports/samples.jpg: {cache: false}
      - reports/captions.jpg: {cache: false}
      - reports/summary.md: {cache: false}
      - reports/index.html: {cache: false}

plots:
  - reports/backbone.csv: {x: step, y: [shape, color], title: Backbone losses}
  - reports/warm_start.csv: {x: step, y: loss, title: Warm start}
  - reports/train.csv: {x: step, y: [clip, image], title: L_clip and L_img}
