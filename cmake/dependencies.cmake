find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(cereal REQUIRED)
find_package(CLI11 REQUIRED)
find_package(CURL 7.87 REQUIRED)
find_package(FastFloat REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(simdjson REQUIRED)
find_package(Snappy REQUIRED)
find_package(spdlog REQUIRED)
find_package(TBB REQUIRED)
find_package(ZLIB REQUIRED)
find_package(Arrow QUIET CONFIG)
if(Arrow_FOUND)
  find_package(Parquet QUIET CONFIG)
endif()
find_library(aws_core_library aws-cpp-sdk-core)
find_library(aws_identity_library aws-cpp-sdk-identity-management)
set(Python_FIND_STRATEGY LOCATION)
find_package(Python 3.10 QUIET COMPONENTS Interpreter Development.Module)
pkg_check_modules(archive REQUIRED IMPORTED_TARGET libarchive)
pkg_check_modules(edit REQUIRED IMPORTED_TARGET libedit)
pkg_check_modules(expat REQUIRED IMPORTED_TARGET expat)
pkg_check_modules(hwy REQUIRED IMPORTED_TARGET libhwy)
pkg_check_modules(isal REQUIRED IMPORTED_TARGET libisal)
pkg_check_modules(image_decoders REQUIRED IMPORTED_TARGET libdeflate libjpeg libpng libwebp libwebpdemux)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(zmq REQUIRED IMPORTED_TARGET libzmq)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)

find_library(re2_library re2 REQUIRED)

# Where GNU libiconv is installed, its header hides the C library's.
find_library(iconv_library iconv)

set(cleave_dependencies
    ${CMAKE_DL_LIBS}
    FastFloat::fast_float
    $<$<BOOL:${iconv_library}>:${iconv_library}>
    nlohmann_json::nlohmann_json
    OpenSSL::Crypto
    PkgConfig::hwy
    PkgConfig::isal
    PkgConfig::utf8proc
    PkgConfig::xxhash
    PkgConfig::zstd
    simdjson::simdjson
    TBB::tbb
    Threads::Threads
    ZLIB::ZLIB)
