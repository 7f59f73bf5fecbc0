#include "split/manifest.h"

#include <nlohmann/json.hpp>

#include "base/hash.h"

namespace cleave::core {

Json file_entry(const PartFile& file) {
  return {{"file", file.name},
          {"rows", file.rows},
          {"bytes", file.written.bytes},
          {"checksum", "xxh3:" + hex_text(file.written.checksum)}};
}

Json make_manifest(const Json& request, std::span<const ManifestInput> inputs, const Plan& plan,
                   std::span<const PartFile> files) {
  Json manifest{{"format_version", manifest_version}, {"rows", plan.rows}};
  manifest.update(request);
  manifest["inputs"] = Json::array();
  for (const auto& [file, rows] : inputs) manifest["inputs"].push_back({{"file", file}, {"rows", rows}});
  if (plan.strata) manifest["strata"] = *plan.strata;
  if (!plan.labels.empty()) manifest["labels"] = plan.labels;

  Json parts = Json::array();
  for (const Part& part : plan.parts) parts.push_back({{"name", part.name}, {"file", nullptr}, {"rows", part.rows}});
  for (const PartFile& file : files) parts[file.part].update(file_entry(file));
  for (std::size_t i = 0; i < plan.parts.size(); ++i) {
    const Part& part = plan.parts[i];
    if (!part.label_rows.empty()) parts[i]["label_rows"] = part.label_rows;
  }
  manifest["parts"] = std::move(parts);
  return manifest;
}

}  // namespace cleave::core
