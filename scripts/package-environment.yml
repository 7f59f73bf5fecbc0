# What makes and checks the wheel. The compiler and the libraries are those of environment.yml.
name: cleave-package
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python 3.10.*
  - auditwheel
  - numpy
  - patchelf
  - pip
  - polars
  - pyarrow
  - pytorch-cpu
  - scikit-build-core
  - sysroot_linux-64 2.28
  - typing-extensions
  - wheel
