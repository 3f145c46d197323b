site_name: riskcert
theme: readthedocs
validation:
  anchors: warn
  omitted_files: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_section_style: list
            show_if_no_docstring: true
            show_attribute_values: false
            filters: ["!^_"]
            heading_level: 3
            members_order: source
            merge_init_into_class: true
            show_labels: false
            show_root_full_path: false
            show_root_toc_entry: false
            show_source: false
markdown_extensions:
  - pymdownx.arithmatex:
      generic: true
extra_javascript:
  - https://cdnjs.cloudflare.com/ajax/libs/mathjax/3.2.2/es5/tex-mml-chtml.js
nav:
  - Start:
      - index.md
      - guarantee.md
      - plan.md
  - Train a model:
      - certify.md
      - regression.md
      - abstention.md
      - text.md
      - methods.md
      - rules.md
  - Test existing models:
      - audit.md
      - own-model.md
      - validate.md
      - monitor.md
      - large-data.md
  - Compare evaluations:
      - evaluate.md
      - logs.md
      - judge.md
  - Claim more than the error:
      - claims.md
      - scores.md
      - threshold.md
  - Share and check results:
      - report.md
      - verify.md
  - Prepare a table:
      - tables.md
      - checks.md
  - Study a class or a learner:
      - online.md
      - dimensions.md
      - rademacher.md
      - compression.md
      - decisions.md
  - Theory:
      - learning-theory.md
      - theorems.md
      - proofs.md
  - Reference:
      - glossary.md
      - api.md
      - formats.md
      - learner.md
      - benchmarks.md
