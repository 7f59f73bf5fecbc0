#include <nlohmann/json.hpp>

#include "base/text.h"
#include "ops/show/text_table.h"
#include "tools/show.h"

namespace cleave::tools {

using namespace core;

std::string model_text(const Json& result) {
  const auto figure = [&](const char* name) { return result[name].is_null() ? "none" : rounded_cell(result[name]); };
  const std::string where = result["judged_on"] == "test" ? "On the test rows" : "On those same rows";
  const std::string text =
      result["kind"] == "linear"
          ? cat(count_of(result["features"], "feature"), ", to tell ", core::quote(cell_of(result["classes"][1])),
                " from ", core::quote(cell_of(result["classes"][0])), ".\n", where, ": accuracy ", figure("accuracy"),
                ", AUC ", figure("auc"))
          : cat(count_of(result["users"], "user"), " and ", count_of(result["items"], "item"), ".\n", where, ": RMSE ",
                figure("rmse"));
  return cat("Learned from ", count_of(result["rows"], "row"), " with ", text, ".\n",
             result.contains("model") ? cat("The model is in ", core::printable(cell_of(result["model"])), "\n") : "");
}

std::string audiences_text(const Json& audiences) {
  TextTable table(
      {{"audience"}, {"members", true}, {"not found", true}, {"non-members", true}, {"held-out AUC", true}});
  for (const Json& each : audiences)
    table.add_row({each["name"], count_cell(each["members"]), count_cell(each["not_found"]),
                   count_cell(each["non_members"]), rounded_cell(each["auc"])});
  return table.render();
}

}  // namespace cleave::tools
