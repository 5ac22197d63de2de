# From this folder: conda env create -f environment.yml && conda activate vfa && vfa lab .
name: vfa
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.14
  - gymnasium>=1.0
  - ipywidgets>=8.1
  - jupyterlab>=4.2
  - lazy-loader>=0.4
  - matplotlib-base>=3.9
  - numba>=0.61
  - numpy>=2.0
  - pillow>=10
  - platformdirs>=4
  - psutil>=6
  - scipy>=1.13
  - threadpoolctl>=3.5
  - tqdm>=4.66
  - pip
  - pip:
      - -e .
