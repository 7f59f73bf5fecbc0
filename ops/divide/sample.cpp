#include "ops/divide/sample.h"

#include "base/random.h"
#include "base/text.h"
#include "io/file_system.h"
#include "ops/table/result_table.h"
#include "split/frame_splitter.h"
#include "split/methods/split_method.h"
#include "split/plan_split.h"

namespace cleave::core {

void SampleRequest::declare(OptionSet& options) {
  using enum Takes;
  const auto hand_on = [&](Takes takes, const char* name, const char* placeholder, const char* help) {
    options.add(takes, name, placeholder, help,
                [this, name](const std::string& value) { chosen_.push_back({name, value}); });
  };
  options.operands("INPUT...", operands_);
  options.section("Sample");
  options
      .add(text, "size", "SIZE", "a count of rows, or a share such as 0.1 or 10%, rounded up",
           [this](const std::string& size) { parse_size(size); })
      .letter = 'n';
  hand_on(columns, "stratify", "COLS", "keep the mix of these values");
  hand_on(texts, "bins", "COL=N", "likewise, of N bins of a column of numbers");
  hand_on(columns, "group", "COLS", "take whole groups of rows with equal keys");
  hand_on(columns, "linked", "COLS", "likewise, of rows that share any one of these");
  hand_on(columns, "hash", "COLS", "by the key alone, so a row stays in the sample when the table changes");
  hand_on(text, "seed", "N", "0 by default");
  hand_on(nothing, "shuffle", "", "reorder the rows");
  options.exclusive({"group", "linked", "hash"}, "each says which rows are taken together");
  options.finally([this, &options] { fill_split(options); });
  output_.declare(options);
  output_.declare_frame_name(options);
  input.declare(options, true);
}

void SampleRequest::parse_size(const std::string& text) {
  count_ = parse_count(trim(text));
  if (!count_) share_ = parse_fraction(text);
  if (count_ || (share_ && share_->above <= share_->below)) return;
  fail_usage(option("size"), " takes a count of rows such as 1000, or a share up to 1 such as 0.1, 10% or 1/3, not ",
             quote(text));
}

void SampleRequest::fill_split(OptionSet& options) {
  if (!count_ && !share_)
    fail_usage("say how large the sample is: ", option("size", "1000"), " or ", option("size", "10%"));
  if (count_) {
    options.refuse({"hash"}, cat("cannot give an exact count, since each key falls by itself; give a share such as ",
                                 option("size", "10%"), ", or use ", option("group")));
  }
  prints_json_ = options.is_given("json");
  OptionSet split("sample");
  std::vector<GivenOption> unrecorded;
  spec_.declare(split, unrecorded);
  // The real sizes need the number of rows.
  chosen_.insert(chosen_.end(), {{"ratios", "1:1"}, {"allow-empty"}});
  split.fill(chosen_);
  std::ranges::copy(split.named_columns, std::back_inserter(options.named_columns));
}

Plan SampleRequest::plan(Job& job, const Keys& keys) const {
  const std::uint64_t rows = keys.frame.layout.rows();
  const std::uint64_t wanted =
      count_ ? *count_ : static_cast<std::uint64_t>((Wide{rows} * share_->above + share_->below - 1) / share_->below);
  if (wanted > rows) {
    fail("the sample is to have ", count_of(wanted, "row"), ", but the table has ", with_commas(rows), "; ",
         option("size", "100%"), " takes them all");
  }
  const bool is_hashed = spec_.method().name() == "hash";
  if (is_hashed ? share_->above == share_->below : wanted == rows) {
    Plan all = Plan::whole(keys.frame.layout, "");
    if (spec_.shuffle) all.passes.front().shuffle = spec_.seed;
    return all;
  }
  SplitSpec split = spec_;
  split.sizes = is_hashed ? Sizes::ratios(cat(share_->above, "/", share_->below)) : Sizes::counts(cat(wanted, ",rest"));
  Plan two = plan_split(job, keys, split);
  two.parts.resize(1);
  std::ranges::replace(two.passes.front().part_of_bucket, 1, Pass::nowhere);
  if (const std::uint64_t got = two.parts.front().rows; got != wanted && !is_hashed)
    job.observer().note(cat("whole groups give ", count_of(got, "row"), ", and not ", with_commas(wanted)));
  return two;
}

Divided SampleRequest::divide(const Context& context, TableRef table) {
  const bool makes_frame = table.frame && output_.path.empty();
  if (output_.frame_name && !makes_frame) fail_usage(option("as"), " names a frame, but this sample is a file");
  if (output_.frame_name) check_frame_name(*output_.frame_name);
  if (output_.to && makes_frame)
    fail_usage(option("to"), " is about files; add ", option("output", "FILE"), " to write the sample as one");
  if (!makes_frame && output_.path.empty()) {
    if (prints_json_)
      fail_usage(flag("json"), " and the rows would both go to standard output; add ", option("output", "FILE"));
    output_.path = "-";
  }
  if (is_own_descriptor(output_.path)) table.reading.upload = true;
  Divided sample;
  run_on_tables(context, "sample", {&table, 1},
                [&](Job& job) { sample = makes_frame ? to_frame(job, table) : Divided{to_file(job, table)}; });
  return sample;
}

Divided SampleRequest::to_frame(Job& job, const TableRef& table) const {
  const std::string name = output_.frame_name.value_or(table.name().empty() ? "" : table.name() + ".sample");
  const KeyedTable keyed = KeyedTable::scan(job, OpenTable::of(job, table), {});
  const std::vector<FrameInfo> drawn = split_frame(job, keyed.rows, plan(job, keyed.keys));
  std::vector<FrameHandle> made = job.commit({{name, drawn.front()}}, output_.force);
  return {frame_json(made.front().entry()), std::move(made)};
}

/// Records keep their bytes unless another format is asked for. A terminal gets plain text.
WriteTarget SampleRequest::target_for(Job& job, OpenTable& table) const {
  const Table* files = table.rows.table ? &*table.rows.table : nullptr;
  const bool is_stream =
      output_.path == "-" || (output_.path.starts_with("/dev/") && !FileFormat::of_path(output_.path));
  if (files != nullptr && files->format->is_tree()) {
    const bool is_list = is_stream || output_.to || FileFormat::of_path(output_.path);
    return WriteTarget::choose(job, table, is_list ? output_.format_of_file() : files->format, false);
  }
  const bool is_named_alike = files != nullptr && !FileFormat::of_path(output_.path) &&
                              extension_of(output_.path) == extension_of(files->leading_label);
  const FileFormat named = is_named_alike && !output_.to
                               ? FileFormat{files->format.format, compression_of_path(output_.path)}
                               : output_.format_of_file(files);
  const bool keeps_format =
      files != nullptr && !output_.to && (is_stream ? !files->format->is_binary : named.format == files->format.format);
  WriteTarget target = WriteTarget::choose(job, table, keeps_format ? std::nullopt : std::optional(named), false);
  target.format.compression = named.compression;
  return target;
}

Json SampleRequest::to_file(Job& job, const TableRef& table) const {
  OpenTable open = OpenTable::of(job, table);
  const std::vector<KeyColumn> columns = key_columns(open.names());
  WriteTarget target = target_for(job, open);
  TableFileOutput file(job, open.rows.readers(job).front(), output_, table.reading.upload, open.paths(),
                       target.format->is_tree());
  const KeyedTable keyed = KeyedTable::scan(job, std::move(open), columns, std::move(target), spec_.shuffle);
  return file.write(job, keyed, plan(job, keyed.keys));
}

std::unique_ptr<Request> sample_request() { return std::make_unique<SampleRequest>(); }

}  // namespace cleave::core
