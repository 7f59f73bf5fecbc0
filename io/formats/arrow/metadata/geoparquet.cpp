// GeoParquet stores the encoding, the coordinate system and the bounding box of each geometry column.

#include <algorithm>
#include <nlohmann/json.hpp>

#include "io/formats/arrow/metadata/stored_schema.h"

namespace cleave::core {
namespace {

StoredSchema::Entries geometries_of(const Json& stored) { return stored.at("columns"); }

void rewrite_geometries(Json& stored, const std::vector<ArrowType>& columns, const StoredSchema::Entries& kept) {
  stored["columns"] = kept;
  for (Json& entry : stored["columns"]) {
    entry.erase("bbox");
    const std::string box_column = entry.value("/covering/bbox/xmin/0"_json_pointer, "");
    if (std::ranges::count(columns, box_column, &ArrowType::name) == 0) entry.erase("covering");
  }
  if (kept.empty()) {
    stored = nullptr;
  } else if (!kept.contains(stored.at("primary_column"))) {
    stored["primary_column"] = kept.begin()->first;
  }
}

/// An empty list of types stands for any.
void generalise_geometries(Json& entry, const Json& other) {
  if (entry["geometry_types"] != other.value("geometry_types", Json())) entry["geometry_types"] = Json::array();
}

/// By its code if it has one, since programs describe one system in different words. EPSG:4326 is the default's twin.
Json coordinate_system(const Json& entry) {
  const Json system = entry.value("crs", Json("CRS84"));
  const Json code = system.contains("id") ? system["id"].at("code") : system;
  return Json::array({code == 4326 ? Json("CRS84") : code});
}

}  // namespace

const StoredSchema geoparquet_schema{
    "geo", geometries_of, rewrite_geometries, generalise_geometries, coordinate_system, "coordinate system"};

}  // namespace cleave::core
