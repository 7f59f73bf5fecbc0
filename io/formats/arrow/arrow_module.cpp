#include "io/formats/arrow/arrow_module.h"

#include "base/module.h"
#include "base/serialize.h"
#include "base/text.h"

namespace cleave::core {

ColumnarNotes ColumnarNotes::of(const std::string& packed) {
  return packed.starts_with("arrow:") ? unpack<ColumnarNotes>({packed.substr(6), {}}) : ColumnarNotes{};
}

ColumnarNotes::Leaf ColumnarNotes::leaf(const std::string& path) const {
  const auto found = leaves.find(path);
  return found != leaves.end() ? found->second : Leaf{leaves.empty() ? "zstd" : codec};
}

std::string ColumnarNotes::packed() const { return "arrow:" + pack(*this).head; }

ReaderNotes ReaderNotes::of(const std::string& packed) {
  return packed.empty() ? ReaderNotes{} : unpack<ReaderNotes>({packed, {}});
}

std::string ReaderNotes::packed() const { return pack(*this).head; }

const ArrowModule& ArrowModule::get() {
  static const auto* const module = static_cast<const ArrowModule*>(load_module("arrow"));
  if (module == nullptr) {
    fail(
        "this build of cleave has no Parquet and Arrow formats, since Apache Arrow was not there; to get them, put "
        "micromamba, mamba or conda on the PATH and run scripts/build again");
  }
  return *module;
}

}  // namespace cleave::core
