# conda env create -f environment.yml && conda activate mlstudy && mlstudy book
name: mlstudy
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.14
  - ipykernel>=6.29
  - joblib>=1.4
  - jupyter-book>=1.0.4,<2
  - jupyterlab
  - matplotlib-base>=3.9
  - numpy>=2
  - pandas>=2.2
  - papermill>=2.6
  - pingouin>=0.6
  - pip
  - pooch>=1.8
  - pyarrow>=16
  - pytorch-cpu>=2.5
  - scikit-learn>=1.7
  - scipy>=1.15
  - threadpoolctl>=3.5
  - tqdm>=4.66
  - pip:
      # The package, and with it the rest of pyproject.toml's list, such as scikit-multilearn and
      # scikit-posthocs, whose conda build fails beside the current statsmodels.
      - --editable .
