site_name: covey
theme:
  name: readthedocs
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_options: { warn_unknown_params: false }
            inherited_members: true
            show_bases: false
            show_root_heading: true
            show_source: false
            merge_init_into_class: true
nav:
  - index.md
  - Using covey:
      - gene-expression.md
      - signature.md
      - commands.md
      - input-files.md
      - report.md
      - comparing.md
      - clusters.md
      - from-gridsearchcv.md
      - from-weka.md
      - upgrading.md
  - Methods:
      - methods.md
      - optimizers.md
      - mlp.md
      - bagging.md
  - Evidence:
      - intervals.md
      - accuracy.md
      - benchmarks.md
  - Reference:
      - api.md
      - stored-formats.md
      - architecture.md
