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
validation:
  anchors: warn
nav:
  - index.md
  - Tutorials:
      - tutorial-diagnosis.md
      - tutorial-clinical.md
      - tutorial-numbers.md
      - tutorial-genes.md
      - report.md
      - formulas.md
      - sharing.md
  - Reference:
      - app.md
      - commands.md
      - python.md
      - input-files.md
      - checks.md
      - stored-formats.md
      - api.md
  - Background:
      - coming-from.md
      - methods.md
      - architecture.md
