# Everything that builds cleave, compiler included. scripts/build creates it.
name: cleave
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx_linux-64 14.*
  - cmake
  - ninja
  - pkg-config
  - cereal
  - cli11
  - cppzmq
  - doctest
  - fast_float
  - libarchive
  - libarrow
  - libedit
  - libhwy
  - libiconv
  - libparquet
  - libutf8proc
  - nanobind
  - nlohmann_json
  - openssl
  - python 3.12.*
  - simdjson
  - spdlog
  - tbb-devel
  - xxhash
  - zlib
  - zstd
