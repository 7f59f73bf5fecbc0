#include "api/split.h"

#include "api/divide.h"
#include "base/text.h"
#include "split/plan_split.h"

namespace cleave::core {
namespace {

Sizes sizes_of(const Arguments& arguments) {
  arguments.exclusive({"ratios", "sizes", "test", "folds"}, "each gives all the sizes");
  arguments.depends("valid", "test");
  if (const auto ratios = arguments.text("ratios")) return Sizes::ratios(*ratios);
  if (const auto counts = arguments.text("sizes")) return Sizes::counts(*counts);
  if (const auto test = arguments.text("test")) return Sizes::test(*test, arguments.text("valid"));
  if (const auto folds = arguments.count("folds", 2, most_parts)) return Sizes::equal(*folds);
  fail_usage(
      "say how large the parts are: --ratios 0.8, --ratios 70,15,15, --sizes rest,1000, --test 0.2 or --folds 5");
}

}  // namespace

SplitSpec split_spec(const Arguments& arguments) {
  SplitSpec spec{.sizes = sizes_of(arguments),
                 .folds = arguments.has("folds"),
                 .seed = arguments.count("seed").value_or(0),
                 .shuffle = arguments.has("shuffle"),
                 .allow_empty = arguments.has("allow-empty"),
                 .in_order = arguments.has("in-order"),
                 .stratify = arguments.all("stratify")};
  if (const auto names = arguments.text("names")) {
    for (const std::string& name : split_at(*names, ',')) spec.names.emplace_back(trim(name));
  }
  spec.check();
  return spec;
}

Division split_division(const Context& context, const Arguments& arguments) {
  const SplitSpec spec = split_spec(arguments);
  if (spec.sizes.has_tiny_rest()) {
    context.observer.warn("the ratios leave under 2% for one more part; for equal parts write 1/3,1/3 or 1:1:1");
  }
  Json request{{"seed", spec.seed},
               {"method", spec.method()},
               {"options", given_options(arguments, {"Sizes", "Method", "Parts"})}};
  if (Json reading = given_options(arguments, {"Reading"}); !reading.empty()) request["reading"] = std::move(reading);
  return {"split",
          std::move(request),
          spec.part_names(),
          spec.shuffle,
          [spec](const std::vector<std::string>& columns) { return spec.key_columns(columns); },
          [spec](Job& job, const Keys& keys) { return plan_split(job, keys, spec); }};
}

Json split_verb(const Context& context, const Arguments& arguments) {
  const Division division = split_division(context, arguments);
  return divide(context, Subject::of(context, arguments, arguments.operands), arguments, division).manifest;
}

}  // namespace cleave::core
