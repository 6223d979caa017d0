# conda env create -f environment.yml && conda activate mlstudy && mlstudy book
name: mlstudy
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.15
  - pip
  # conda-forge has no Python 3.15 build of these, or of packages that they need.
  - pip:
      # The lock gives the versions, so this environment builds the same book as `make book`.
      - --constraint constraints.txt
      - jupyter-book
      - jupyterlab
      - nbclient
      - numpy
      - papermill
      - pingouin
      - scikit-learn
      - scikit-multilearn
      - seaborn
      - torch
      # The package, with the rest of the libraries that pyproject.toml lists.
      - --editable .
