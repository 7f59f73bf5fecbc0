#pragma once

#include "base/json.h"
#include "split/part_files.h"
#include "split/plan.h"

namespace cleave::core {

inline constexpr int manifest_version = 1;

struct ManifestInput {
  std::string file;
  std::uint64_t rows = 0;
  std::uint64_t bytes = 0;
  std::string checksum{};
};

/// What a split or a partition did. docs/output.md describes the fields. `request` holds the seed, the method and its
/// options. Parts without a file are listed all the same.
Json make_manifest(const Json& request, std::span<const ManifestInput> inputs, const Plan& plan,
                   std::span<const PartFile> files, bool written);

/// The entry of a file that is no part.
Json file_entry(const PartFile& file);

}  // namespace cleave::core
