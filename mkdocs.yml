site_name: pointer-tsp
site_description: A pointer network for the travelling salesman problem, and a solver for your own stops

theme:
  name: material
  font: false  # so that the site asks no other host for anything
  features: [content.code.copy, navigation.footer, navigation.sections]

hooks:
  - scripts/equations.py
extra_css:
  - equations.css

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true

# With --strict, each warning fails the build.
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Home: README.md
  - Tutorials:
      - tutorials/train.md
      - tutorials/plan.md
  - How it works:
      - how-it-works/idea.md
      - how-it-works/features.md
      - how-it-works/network.md
      - how-it-works/decoding.md
      - how-it-works/learning.md
      - how-it-works/other-problems.md
      - how-it-works/solver.md
  - How-to:
      - how-to/fine-tune.md
      - how-to/ablate.md
      - how-to/table.md
      - how-to/track.md
      - how-to/devices.md
      - how-to/network.md
      - how-to/graph.md
      - how-to/loss.md
      - how-to/distribution.md
      - how-to/step-network.md
      - how-to/problem.md
      - how-to/python.md
      - how-to/export.md
      - how-to/embed.md
  - Reference:
      - flags.md
      - api.md
      - training.md
      - evaluation.md
      - solving.md
      - vehicles.md
      - formats.md
      - results.md
      - benchmarks.md
      - model-cards.md
      - development.md
