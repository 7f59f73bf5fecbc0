#include "api/split.h"

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <memory>
#include <optional>
#include <tuple>
#include <utility>

#include "api/divide.h"
#include "base/text.h"
#include "split/keys/key_index.h"
#include "split/keys/time_key.h"
#include "split/plan_split.h"
#include "split/sizes.h"
#include "split/split_spec.h"

namespace cleave::core {
namespace {

void check_combination(const Arguments& arguments) {
  arguments.exclusive({"ratios", "sizes", "test", "folds", "cuts", "last"}, "each gives all the sizes");
  arguments.exclusive({"in-order", "group", "linked", "hash", "time"},
                      "each says who goes where; to keep groups whole and order each by time, see --time with --per");
  for (const char* strata : {"stratify", "bins"}) {
    arguments.exclusive({strata, "in-order", "hash", "time"},
                        "the second leaves no choice of rows by which to even out the labels; --group and --linked do");
  }
  arguments.exclusive({"cuts", "per"}, "--cuts are the same for all keys, so leave out --per");
  arguments.exclusive({"tag", "pairs"}, "a row has a place in each pair; tag the folds alone");
  arguments.exclusive({"tag", "shuffle"}, "the tagged table keeps the order of its rows");
  for (const char* option : {"cuts", "gap", "per", "window"}) arguments.depends(option, "time");
  for (const auto& [option, other] : {std::pair("valid", "test"),
                                      {"last", "per"},
                                      {"pairs", "folds"},
                                      {"window", "pairs"},
                                      {"holdout", "on"},
                                      {"on", "holdout"}})
    arguments.depends(option, other);
}

void settle_sizes(const Arguments& arguments, SplitSpec& spec) {
  for (const std::string& text :
       arguments.has("cuts") ? split_at(*arguments.text("cuts"), ',') : std::vector<std::string>{}) {
    const Instant cut = Instant::of_cut(text, arguments.text("date-format").value_or(""));
    if (!spec.cuts.empty() &&
        (cut.is_time != spec.cuts.back().is_time ||
         std::tie(cut.billionths, cut.number) <= std::tie(spec.cuts.back().billionths, spec.cuts.back().number))) {
      fail_usage("--cuts must ascend, but ", quote(text), " does not come after ", quote(spec.cuts.back().text));
    }
    spec.cuts.push_back(cut);
  }
  for (const std::string& text :
       arguments.has("last") ? split_at(*arguments.text("last"), ',') : std::vector<std::string>{}) {
    spec.last.push_back(parse_count(trim(text)).value_or(0));
    if (spec.last.back() == 0) fail_usage("--last takes counts of rows from 1 up, such as 1 or 2,1, not ", quote(text));
  }
  spec.folds = arguments.count("folds", 2, most_parts).value_or(0);
  if (const auto ratios = arguments.text("ratios")) {
    spec.sizes = Sizes::ratios(*ratios);
  } else if (const auto counts = arguments.text("sizes")) {
    spec.sizes = Sizes::counts(*counts);
  } else if (const auto test = arguments.text("test")) {
    spec.sizes = Sizes::test(*test, arguments.text("valid"));
  } else if (spec.folds > 0) {
    spec.sizes = Sizes::equal(spec.folds + (spec.pairs && spec.method == SplitMethod::time ? 1 : 0));
  } else if (spec.cuts.size() + spec.last.size() > 0) {
    spec.sizes = Sizes::equal(spec.cuts.size() + spec.last.size() + 1);
  } else {
    fail_usage(
        "say how large the parts are: --ratios 0.8, --ratios 70,15,15, --sizes rest,1000, --test 0.2 or --folds 5");
  }
  if (spec.sizes.shares()) return;
  if (spec.method == SplitMethod::hash)
    fail_usage("--hash cannot give exact counts, since each key falls by itself; give ratios, or use --group");
  if (!spec.per.empty()) fail_usage("--per takes ratios, or counts for each key with --last");
}

SplitSpec split_spec(const Arguments& arguments) {
  check_combination(arguments);
  SplitSpec spec{.seed = arguments.count("seed").value_or(0),
                 .shuffle = arguments.has("shuffle"),
                 .allow_empty = arguments.has("allow-empty"),
                 .stratify = arguments.all("stratify"),
                 .bins = parse_bins(arguments.all("bins")),
                 .per = arguments.all("per"),
                 .pairs = arguments.has("pairs"),
                 .window = arguments.count("window", 1),
                 .repeats = arguments.count("repeats", 1, most_parts),
                 .tag = arguments.text("tag")};
  using enum SplitMethod;
  spec.method = arguments.has("in-order") ? in_order : spec.has_strata() ? stratify : random;
  for (const auto& [option, method] : {std::pair("group", group), {"linked", linked}, {"hash", hash}, {"time", time}}) {
    if (arguments.has(option)) std::tie(spec.method, spec.columns) = std::pair(method, arguments.all(option));
  }
  if (const auto gap = arguments.text("gap")) spec.gap = Instant::of_gap(*gap);
  if (arguments.has("holdout")) spec.holdout = {arguments.all("on")};
  if (spec.tag && trim(*spec.tag).empty()) fail_usage("--tag takes the name of the new column");
  settle_sizes(arguments, spec);
  spec.names = given_names(arguments, spec.folds > 0 ? spec.folds : spec.sizes.parts());
  for (const std::string& name : spec.names) {
    if ((lower(name) == unused_name && spec.method == time) || (lower(name) == holdout_name && spec.holdout))
      fail_usage(quote(name), " names the rows that are set aside; choose other --names");
  }
  return spec;
}

/// Cuts at each comma that follows `=N`.
std::vector<std::string> items_of(const std::vector<std::string>& texts) {
  std::vector<std::string> items;
  for (const std::string& text : texts) {
    bool is_open = false;
    for (const std::string& piece : split_at(text, ',')) {
      is_open ? items.back() += "," + piece : items.emplace_back(piece);
      is_open = piece.find('=') == std::string::npos;
    }
  }
  return items;
}

void read_held_keys(const Context& context, const Arguments& arguments, HeldKeys& held,
                    std::vector<std::string>& paths) {
  Subject subject = Subject::of(context, {}, arguments.all("holdout"));
  subject.options = spelled_alike(read_options(arguments));
  subject.options.named_columns = held.on;

  subject.run_job(context, "holdout", [&](Job& job) {
    Source source(job, subject);
    if (held.on.size() == 1) source.take_as_list_of(held.on);
    const std::vector<std::string>& on = source.names().size() == 1 && held.on.size() == 1 ? source.names() : held.on;

    std::vector<KeyColumn> columns;
    try {
      for (const bool as_spelled : {false, true}) add_key_columns(source.names(), on, as_spelled, columns);
    } catch (const Error& error) {
      fail(printable(*arguments.text("holdout")), ": ", error.what());
    }
    const Keys keys = source.prepare(columns);
    KeyFrame both = keys.find(on);
    std::ranges::copy(keys.find(on, true).columns, std::back_inserter(both.columns));
    KeyIndex index = KeyIndex::build(job, both);
    std::tie(held.schema, held.keys, paths) =
        std::tuple(std::move(index.schema), std::move(index.keys), source.paths());
  });
}

}  // namespace

std::vector<std::pair<std::string, std::uint64_t>> parse_bins(const std::vector<std::string>& texts) {
  std::vector<std::pair<std::string, std::uint64_t>> bins;
  for (const std::string& text : items_of(texts)) {
    const std::size_t equals = text.rfind('=');

    const std::uint64_t count =
        equals == std::string::npos ? 0 : parse_count(trim(text.substr(equals + 1))).value_or(0);
    if (count < 1 || count > most_parts)
      fail_usage("--bins takes COL=N with N from 1 to ", with_commas(most_parts), ", such as price=10, not ",
                 quote(text));
    bins.emplace_back(text.substr(0, equals), count);
  }
  return bins;
}

Division split_division(const Context& context, const Arguments& arguments) {
  const auto spec = std::make_shared<SplitSpec>(split_spec(arguments));
  if (spec->sizes.has_tiny_rest())
    context.observer.warn("the ratios leave under 2% for one more part; for equal parts write 1/3,1/3 or 1:1:1");
  if (spec->repeats > 1 && (spec->method == SplitMethod::in_order || spec->method == SplitMethod::time)) {
    context.observer.warn(
        cat("--", spec->method_name(), " does not depend on the seed, so all repeats get the same rows"));
  }
  Division division{
      .verb = "split",
      .request = request_of(arguments, spec->seed, spec->method_name()),
      .names = spec->part_names(),
      .shuffles = spec->shuffle,
      .tag = spec->tag,
      .key_columns = [spec](const std::vector<std::string>& columns) { return spec->key_columns(columns); },
      .plan = [spec](Job& job, const Keys& keys) { return plan_split(job, keys, *spec); }};
  division.may_have_more_parts = spec->method == SplitMethod::time && !spec->tag;
  if (spec->holdout)
    division.read_other_inputs = [=](std::vector<std::string>& paths) {
      read_held_keys(context, arguments, *spec->holdout, paths);
    };
  return division;
}

Json split_verb(const Context& context, const Arguments& arguments) {
  const Division division = split_division(context, arguments);
  return divide(context, Subject::of(context, arguments, arguments.operands), arguments, division).manifest;
}

}  // namespace cleave::core
