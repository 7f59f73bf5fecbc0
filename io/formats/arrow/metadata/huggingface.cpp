// Hugging Face's `datasets` stores each column's feature, which has the names of class numbers.

#include <nlohmann/json.hpp>

#include "io/formats/arrow/metadata/stored_schema.h"

namespace cleave::core {
namespace {

StoredSchema::Entries features_of(const Json& stored) { return stored.at("info").at("features"); }

void rewrite_features(Json& stored, const std::vector<ArrowType>& columns, const StoredSchema::Entries& kept) {
  // The fingerprint is the key of cached results, so parts that shared it would get each other's.
  stored.erase("fingerprint");
  Json& features = stored["info"]["features"] = Json::object();
  for (const ArrowType& column : columns) {
    if (kept.contains(column.name)) features[column.name] = kept.at(column.name);
  }
}

/// The list of names of each ClassLabel in a feature, at any depth.
Json class_names(const Json& feature) {
  if (!feature.is_structured()) return {};
  if (feature.contains("_type") && feature["_type"] == "ClassLabel")
    return Json::array({feature.value("names", Json())});
  Json lists;
  for (const Json& member : feature) {
    for (const Json& names : class_names(member)) lists.push_back(names);
  }
  return lists;
}

}  // namespace

const StoredSchema huggingface_schema{"huggingface", features_of, rewrite_features,
                                      nullptr,       class_names, "numbered classes"};

}  // namespace cleave::core
