site_name: rselect
site_description: Choose and shrink regression models in Python, with R's numbers.
exclude_docs: |
  *.py
  __pycache__/

theme:
  name: readthedocs
extra_css: [tables.css]

nav:
  - Getting started: index.md
  - Guide:
      - Formulas: formulas.md
      - Choosing a model: selection.md
      - Penalties: penalties.md
      - Least angle regression: lars.md
      - PCR and PLS: components.md
      - Cross-validation: cross-validation.md
      - Comparing procedures: comparing.md
      - Plots and tables: plots.md
      - Coming from R: coming-from-r.md
      - scikit-learn: scikit-learn.md
      - Dask: dask.md
  - Lessons:
      - 1. House prices: lessons/house-prices.md
      - 2. Diabetes: lessons/diabetes.md
      - 3. Baseball salaries: lessons/salaries.md
  - Reference:
      - API: reference.md
      - Data sets: datasets.md
      - Speed: speed.md
      - Reliability and limits: reliability.md
      - How the code is laid out: layout.md

validation:
  omitted_files: warn
  anchors: warn

markdown_extensions:
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            docstring_style: numpy
            docstring_section_style: list
            # Types are in the signatures and in the docstrings alike, and need not be in both.
            docstring_options: {warnings: false}
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            members_order: source
