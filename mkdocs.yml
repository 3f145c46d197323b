site_name: riskcert
theme: readthedocs
validation:
  anchors: warn
  omitted_files: warn
markdown_extensions:
  - pymdownx.arithmatex:
      generic: true
extra_javascript:
  - https://cdnjs.cloudflare.com/ajax/libs/mathjax/3.2.2/es5/tex-mml-chtml.js
nav:
  - index.md
  - Guarantees:
      - guarantee.md
      - checks.md
      - methods.md
  - Jobs:
      - certify.md
      - rules.md
      - threshold.md
      - audit.md
      - monitor.md
      - verify.md
      - report.md
      - plan.md
      - large-data.md
  - Theory:
      - online.md
      - dimensions.md
      - compression.md
      - rademacher.md
      - learning-theory.md
  - Reference:
      - tables.md
      - learner.md
      - theorems.md
      - proofs.md
      - formats.md
      - api.md
      - benchmarks.md
