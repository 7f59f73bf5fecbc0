#include "split/manifest.h"

namespace cleave::core {

Json file_entry(const PartFile& file) {
  return {{"file", file.name},
          {"rows", file.rows},
          {"bytes", file.written.bytes},
          {"checksum", checksum_text(file.written.checksum)}};
}

Json make_manifest(const Json& request, std::span<const ManifestInput> inputs, const Plan& plan,
                   std::span<const PartFile> files, bool written) {
  Json manifest{{"format_version", manifest_version}, {"rows", plan.rows}};
  manifest.update(request);
  manifest["inputs"] = Json::array();
  for (const auto& [file, rows, bytes, checksum] : inputs)
    manifest["inputs"].push_back({{"file", file}, {"rows", rows}, {"bytes", bytes}, {"checksum", checksum}});
  manifest.update(plan.facts);

  Json parts = Json::array();
  for (const Part& part : plan.parts) parts.push_back({{"name", part.name}, {"file", nullptr}, {"rows", part.rows}});
  for (const PartFile& file : files) {
    Json entry = written ? file_entry(file) : Json{{"file", file.name}};
    if (file.is_shard) {
      parts[file.part]["file"] = plan.parts[file.part].name;
      parts[file.part]["shards"].push_back(std::move(entry));
    } else {
      parts[file.part].update(entry);
    }
  }
  for (std::size_t i = 0; i < plan.parts.size(); ++i) parts[i].update(plan.parts[i].facts);
  manifest["parts"] = std::move(parts);
  return manifest;
}

}  // namespace cleave::core
