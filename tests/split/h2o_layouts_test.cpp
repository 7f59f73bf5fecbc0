#include <doctest/doctest.h>

#include <cstdlib>
#include <fstream>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "split/sizes.h"
#include "tests/support/frames.h"

namespace cleave::core {

TEST_CASE("a split in order has the sizes and the chunk layouts of H2O's FrameSplitter") {
  const char* data = secure_getenv("CLEAVE_TEST_DATA");
  std::ifstream cases(cat(data != nullptr ? data : "", "/h2o-layouts.jsonl"));
  if (!cases) {
    MESSAGE("SKIPPED: there is no h2o-layouts.jsonl in CLEAVE_TEST_DATA");
    return;
  }
  const Cluster cluster = Cluster::embedded();
  int compared = 0;
  for (std::string line; std::getline(cases, line);) {
    CAPTURE(line);
    const auto expected = nlohmann::json::parse(line);
    const Layout layout{expected["layout"]};
    const std::string ratios = join(expected["ratios"].get<std::vector<std::string>>(), ",");
    REQUIRE(Sizes::ratios(ratios).resolve(layout.rows()) == expected["sizes"].get<std::vector<std::uint64_t>>());
    if (!expected.contains("h2o_layouts")) continue;
    nlohmann::json layouts;
    for (const Frame& part : split(numbered_frame(cluster, layout), Ratios{ratios}, InOrder{}, Option{"allow-empty"})) {
      layouts.push_back(layout_of(part).starts);
    }
    REQUIRE(layouts.dump() == expected["h2o_layouts"].dump());
    ++compared;
  }
  CHECK(compared == 298);
}

}  // namespace cleave::core
