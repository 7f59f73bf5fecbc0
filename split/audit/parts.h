#pragma once

#include "frame/schema.h"
#include "mrtask/runtime/job.h"
#include "mrtask/runtime/work.h"
#include "mrtask/store/frame_info.h"
#include "split/keys/keys.h"

namespace cleave::core {

struct FormatTraits;

/// How many examples a finding gives.
constexpr std::size_t most_examples = 3;

/// What a part is for, in the order of time.
enum class Stage : std::uint8_t { train, valid, test };
/// What a name such as X_train.csv, data/dev/ or t.test says, if anything.
std::optional<Stage> stage_of(std::string_view name);

/// Some rows, with the part of each chunk.
struct PartRows {
  FrameInfo frame;
  std::vector<std::uint32_t> part_of_chunk;
};

/// The rows of several parts as one frame.
struct Parts {
  /// Keeps the columns that all have, in types that let their values be compared.
  static Parts of_rows(Job& job, const std::vector<PartRows>& tables, std::vector<std::string> names);
  /// A table whose column `tag` holds each row's part.
  static Parts of_tagged(Job& job, const FrameInfo& frame, const std::string& tag, std::vector<std::string> names);

  KeyFrame find(std::span<const std::string> arguments) const { return keys().find(arguments); }
  Keys keys() const { return {names_of(frame.schema), frame, {}, Keep::while_few}; }
  /// The column that a trait of their format names, if they have it.
  std::optional<KeyFrame> format_column(std::string_view FormatTraits::* which) const;
  /// Rows that a split set aside take part only in the search for identical rows.
  bool is_aside(std::size_t part) const { return !aside.empty() && aside[part] != 0; }

  std::vector<std::string> names{};
  std::vector<std::uint64_t> rows{};
  std::vector<std::uint8_t> aside{};
  FrameInfo frame{};
  /// The columns that make a row.
  std::vector<std::uint32_t> columns{};
  /// Each row's part.
  FrameInfo numbers{};
  /// They follow each other in time, whatever their names.
  bool are_in_order = false;
  /// They are one table, with a column that says each row's part.
  bool is_tagged = false;

  void serialize(auto& archive) { archive(rows, aside, frame, columns, numbers); }
};

}  // namespace cleave::core
