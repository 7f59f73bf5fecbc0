# What makes and checks the wheel. The compiler and the libraries are those of environment.yml.
name: cleave-package
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python 3.12.*
  - auditwheel
  - nanobind
  - numpy
  - patchelf
  - pip
  - pyarrow
  - scikit-build-core
  - wheel
