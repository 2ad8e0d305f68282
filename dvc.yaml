# A stage's deps are the data that it reads, then its script and the folders of the core that it imports.
# tests/test_stages.py names any that is missing or unused.
stages:
  check:
    desc: Check all the params, and the files and weights that they name, before any heavy work.
    cmd: python -m pipeline.check
    params:
      - params.yaml:
    deps: [
      "${prepare.source}", "${prepare.splits}", "${prepare.renders}", "${backbone.published.checkpoint}",
      "${evaluate.pointnet}",
      pipeline/check.py, pipeline/stage.py, taps3d_core,
    ]
    outs: [data/checked]

  prepare:
    desc: Read the source, pose and normalise its meshes, and split them.
    cmd: python -m pipeline.prepare
    params: [prepare]
    deps: [
      "${prepare.source}", "${prepare.splits}", "${prepare.renders}", data/checked,
      pipeline/prepare.py, pipeline/stage.py, taps3d_core/reports/overview.py, taps3d_core/reports/pages.py,
      taps3d_core/sources, taps3d_core/render, taps3d_core/geometry, taps3d_core/runtime,
    ]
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
    deps: [
      "${prepare.renders}", data/meshes,
      pipeline/render.py, pipeline/stage.py, taps3d_core/sources/rendered.py, taps3d_core/sources/archive.py,
      taps3d_core/sources/formats/limits.py, taps3d_core/render, taps3d_core/geometry, taps3d_core/runtime,
    ]
    outs: [data/views]

  scan:
    desc: Measure every object, distances to its surface, its colours and its regions.
    cmd: python -m pipeline.scan
    params: [scan]
    deps: [
      data/meshes,
      pipeline/scan.py, pipeline/stage.py, taps3d_core/scan, taps3d_core/render, taps3d_core/geometry,
      taps3d_core/runtime,
    ]
    outs: [data/scans]

  embed:
    desc: Embed every object's views with SigLIP, or with CLIP for the paper's recipe.
    cmd: python -m pipeline.embed
    params: [clip, embed]
    deps: [
      data/views,
      pipeline/embed.py, pipeline/stage.py, taps3d_core/clip, taps3d_core/render, taps3d_core/geometry,
      taps3d_core/runtime,
    ]
    outs: [data/embeddings.parquet]

  vocab:
    desc: Choose the nouns and adjectives that captions may use.
    cmd: python -m pipeline.vocab
    params: [clip, embed.recipe, vocab]
    deps: [
      data/taxonomy.parquet, data/embeddings.parquet, data/objects.parquet,
      pipeline/vocab.py, pipeline/stage.py, taps3d_core/captions, taps3d_core/clip,
      taps3d_core/render, taps3d_core/geometry, taps3d_core/runtime,
    ]
    outs: [data/vocab.parquet]

  retrieve:
    desc: Measure each object, and retrieve the nouns and adjectives that are true of it.
    cmd: python -m pipeline.retrieve
    params: [clip, embed.recipe, retrieve]
    deps: [
      "${retrieve.labels}", data/embeddings.parquet, data/meshes, data/objects.parquet, data/vocab.parquet,
      pipeline/retrieve.py, pipeline/stage.py, taps3d_core/captions, taps3d_core/clip,
      taps3d_core/render, taps3d_core/geometry, taps3d_core/runtime,
    ]
    outs: [data/words.parquet]

  caption:
    desc: Template each object's words into captions, keep the best, and apply the user's corrections.
    cmd: python -m pipeline.caption
    params: [caption, clip, embed.recipe]
    deps: [
      "${caption.corrections}", data/embeddings.parquet, data/objects.parquet, data/views, data/vocab.parquet,
      data/words.parquet, pipeline/caption.py, pipeline/stage.py, taps3d_core/captions, taps3d_core/clip,
      taps3d_core/reports/captions.py, taps3d_core/reports/pages.py, taps3d_core/render,
      taps3d_core/geometry, taps3d_core/runtime,
    ]
    outs: [data/captions.parquet, reports/captions.html: {cache: false}]

  backbone:
    desc: Train the unconditional generator on the train split, or import a published one.
    cmd: python -m pipeline.backbone
    params: [backbone]
    deps: [
      "${backbone.published.checkpoint}", data/objects.parquet, data/scans,
      pipeline/backbone.py, pipeline/stage.py, taps3d_core/backbone, taps3d_core/optim, taps3d_core/scan,
      taps3d_core/sources/splits.py, taps3d_core/models, taps3d_core/render, taps3d_core/geometry,
      taps3d_core/runtime,
    ]
    outs:
      - data/backbone
      - data/codes.parquet
      - reports/backbone.csv: {cache: false}

  train:
    desc: Train the text mappers on the frozen backbone.
    cmd: python -m pipeline.train
    params: [caption.parts, clip, train]
    deps: [
      data/backbone, data/captions.parquet, data/codes.parquet, data/views, data/vocab.parquet,
      pipeline/train.py, pipeline/stage.py, taps3d_core/mappers, taps3d_core/optim, taps3d_core/captions,
      taps3d_core/prompts, taps3d_core/scan, taps3d_core/models, taps3d_core/clip, taps3d_core/render,
      taps3d_core/geometry, taps3d_core/runtime,
    ]
    outs:
      - data/model
      - data/warm_start
      - reports/warm_start.csv: {cache: false}
      - reports/train.csv: {cache: false}

  sample:
    desc: Generate shapes from unseen prompts, and rebuild training objects from their codes.
    cmd: python -m pipeline.sample
    params: [caption.parts, sample]
    deps: [
      data/backbone, data/captions.parquet, data/codes.parquet, data/model, data/truth.parquet, data/warm_start,
      pipeline/sample.py, pipeline/stage.py, taps3d_core/metrics, taps3d_core/inference.py, taps3d_core/export,
      taps3d_core/optim, taps3d_core/captions, taps3d_core/models, taps3d_core/clip, taps3d_core/render,
      taps3d_core/prompts, taps3d_core/geometry, taps3d_core/runtime,
    ]
    outs: [data/samples, data/samples.parquet]

  evaluate:
    desc: Score the samples against real objects.
    cmd: python -m pipeline.evaluate
    params: [evaluate, sample.full]
    deps: [
      "${evaluate.pointnet}", data/captions.parquet, data/meshes, data/objects.parquet, data/samples,
      data/samples.parquet, data/truth.parquet, data/views,
      pipeline/evaluate.py, pipeline/stage.py, taps3d_core/metrics, taps3d_core/optim, taps3d_core/captions,
      taps3d_core/clip, taps3d_core/render, taps3d_core/geometry, taps3d_core/runtime,
    ]
    outs: [data/verdicts.parquet]
    metrics:
      - reports/metrics.json: {cache: false}

  report:
    desc: Draw the sheets of samples, rebuilds and captions, and put the whole run on one page.
    cmd: python -m pipeline.report
    params: [report]
    deps: [
      data/captions.parquet, data/meshes, data/model, data/objects.parquet, data/problems.parquet, data/samples,
      data/verdicts.parquet, data/views,
      reports/metrics.json, reports/backbone.csv, reports/warm_start.csv, reports/train.csv,
      pipeline/report.py, pipeline/stage.py, taps3d_core/reports, taps3d_core/metrics, taps3d_core/inference.py,
      taps3d_core/export, taps3d_core/optim, taps3d_core/captions, taps3d_core/models, taps3d_core/clip,
      taps3d_core/prompts, taps3d_core/render, taps3d_core/geometry, taps3d_core/runtime,
    ]
    outs:
      - reports/samples.jpg: {cache: false}
      - reports/nearest.jpg: {cache: false}
      - reports/rebuilds.jpg: {cache: false}
      - reports/captions.jpg: {cache: false}
      - reports/summary.md: {cache: false}
      - reports/index.html: {cache: false}

plots:
  - reports/backbone.csv: {x: step, y: [shape, color], title: Backbone losses}
  - reports/warm_start.csv: {x: step, y: loss, title: Warm start}
  - reports/train.csv: {x: step, y: [clip, image], title: L_clip and L_img}
