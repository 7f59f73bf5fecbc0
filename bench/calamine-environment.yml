# The peer of the benchmark of workbooks. conda-forge has fastexcel, Polars' binding of calamine, only for this Python.
name: cleave-calamine
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python 3.11.*
  - fastexcel
  - polars
  - pyarrow
