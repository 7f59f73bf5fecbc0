#include "api/partition.h"

#include <string>
#include <utility>
#include <vector>

#include "api/divide.h"
#include "base/text.h"
#include "split/partition/partition.h"

namespace cleave::core {
PartitionSpec partition_spec(const Arguments& arguments) {
  arguments.exclusive({"rows", "hash", "by", "range"}, "each says who goes where");
  arguments.exclusive({"rows", "by", "parts"}, "each settles the number of parts");
  for (const char* option : {"hash", "range", "names"}) arguments.depends(option, "parts");
  for (const char* option : {"weight", "max-width"}) arguments.depends(option, "range");
  arguments.depends("keep-key", "by");
  if (!arguments.has("parts") && !arguments.has("rows") && !arguments.has("by")) {
    fail_usage(
        "say how to partition: --parts 8, --rows 1000000, --by COLS, --hash COLS --parts 8 or --range COL --parts 8");
  }
  PartitionSpec spec{.count = arguments.count("parts", 1).value_or(arguments.count("rows", 1).value_or(0)),
                     .weight = arguments.text("weight"),
                     .seed = arguments.count("seed").value_or(0),
                     .shuffle = arguments.has("shuffle")};
  if (arguments.has("parts")) check_part_count(spec.count);
  using enum PartitionMethod;
  for (const auto& [option, method] : {std::pair("rows", rows), {"hash", hash}, {"by", by}, {"range", range}}) {
    if (!arguments.has(option)) continue;
    spec.method = method;
    if (method != rows) spec.columns = arguments.all(option);
  }
  if (const auto width = arguments.text("max-width")) {
    spec.max_width = parse_fraction(*width);
    if (!spec.max_width || spec.max_width->above < spec.max_width->below)
      fail_usage("--max-width takes a factor from 1 up, such as 1.5, not ", quote(*width));
  }
  spec.names = given_names(arguments, spec.count);
  return spec;
}

Division partition_division(const Arguments& arguments) {
  const PartitionSpec spec = partition_spec(arguments);
  const bool names_are_known = spec.method == PartitionMethod::parts || spec.method == PartitionMethod::hash;
  return {.verb = "partition",
          .request = request_of(arguments, spec.seed, spec.method_name()),
          .names = names_are_known ? spec.names_for(spec.count) : std::vector<std::string>{},
          .shuffles = spec.shuffle,
          .key_columns = [spec](const std::vector<std::string>& columns) { return spec.key_columns(columns); },
          .plan = [spec](Job& job, const Keys& keys) { return plan_partition(job, keys, spec); }};
}

Json partition_verb(const Context& context, const Arguments& arguments) {
  const Division division = partition_division(arguments);
  return divide(context, Subject::of(context, arguments, arguments.operands), arguments, division).manifest;
}

}  // namespace cleave::core
