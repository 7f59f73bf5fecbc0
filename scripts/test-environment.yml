# The peers and checkers that tests, benchmarks and CI use. cleave itself needs none of them.
name: cleave-test
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python 3.12.*
  - clang 22.*
  - clang-format 22.*
  - clang-tools 22.*
  - boto3
  - cramjam
  - datasets
  - datasketch
  - deltalake
  - fastavro
  - imagehash
  - matplotlib-base
  - minio-server
  - mypy
  - numpy
  - openjdk 21.*
  - openmpi
  - openpyxl
  - pandas
  - pillow
  - polars
  - pyarrow
  - pyspark
  - pytest
  - python-duckdb
  - python-igraph
  - ruff
  - scikit-image
  - scikit-learn
  - time
  - typing-extensions
  - webdataset
  - xlsxwriter
  - zstandard
