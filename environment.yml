# From the project's root: conda env create -f environment.yml
name: fishcps
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.15
  - pip
  # conda-forge lacks JupyterLab 4.7, and Python 3.15 builds of matplotlib and psutil, so pip
  # installs the libraries, at the versions in pyproject.toml.
  - pip:
      - .
