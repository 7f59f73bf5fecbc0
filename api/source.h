#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "api/arguments.h"
#include "api/context.h"
#include "api/file_options.h"
#include "io/output/writer.h"
#include "io/table/scan.h"
#include "mrtask/runtime/job.h"
#include "split/feed.h"
#include "split/keys/keys.h"
#include "split/manifest.h"

namespace cleave::core {

/// What a verb's operands name: a frame, or files.
struct Subject {
  /// In the shell, one operand that names a frame is that frame.
  static Subject of(const Context& context, const Arguments& arguments, std::vector<std::string> operands);
  static Subject of(FrameHandle frame, const Arguments& arguments);

  /// Runs `body` as a job whose frame 0 is this one, if it is a frame.
  void run_job(const Context& context, std::string_view verb, const std::function<void(Job&)>& body) const;

  /// For people.
  const std::string& name() const { return frame ? frame->entry().name : paths.front(); }

  std::optional<FrameHandle> frame{};
  std::vector<std::string> paths{};
  ReadOptions options{};
};

/// A subject within a job, with one face for frames and for files.
class Source {
 public:
  /// Reads only the heads of files. `frame` is a frame's place among those of the job.
  Source(Job& job, const Subject& subject, std::size_t frame = 0);

  const std::vector<std::string>& names() const { return names_; }
  /// The files that output must never replace.
  std::vector<std::string> paths() const;

  /// Settles how rows are to be written, before prepare(). Without `to`, files keep their format and dialect.
  void write_as(const std::optional<FileFormat>& to, bool retype, const std::optional<std::string>& new_column = {});
  /// Throws if the rows have a column of this name already.
  void refuse_column(const std::string& name) const;
  /// Such as "csv".
  const std::string& extension() const { return extension_; }
  /// The nodes that can read the rows.
  std::vector<NodeId> readers() const;

  /// For files, the first pass: it checks all rows, and keeps the key columns alone.
  Keys prepare(const std::vector<KeyColumn>& columns, bool for_shuffle = false);
  /// After prepare(): typed files drop the columns that the names of their folders hold.
  void leave_to_folders(const std::vector<std::string>& columns);

  /// These follow prepare().
  const RowSource& rows() const { return rows_; }
  const WritePlan& write_plan() const { return write_plan_; }
  std::vector<ManifestInput> inputs() const;
  const Block& rejected() const { return rejected_; }

  /// The selected columns as a frame of this job. Files are loaded, and must be UTF-8 if they are `shown`.
  FrameInfo load(Keep keep, bool shown = true);
  /// Likewise, for columns of ids. Where files spell one as numbers or times other than integers, it is read as text,
  /// since 1.10 and 1.1 are two ids.
  FrameInfo load_with_ids(std::span<const std::uint32_t> ids);
  /// Likewise for formats that go by position, in a set of this job. Notes a header that may have been data.
  FrameInfo load_first(std::size_t count, std::size_t ids);
  /// Before any of these: the column, if there is one of this name, is read as its files spell it.
  void read_as_text(const std::string& name);
  /// If the only column has none of these names, the file is a plain list without a header, of the first.
  void take_as_list_of(std::span<const std::string> names);

  /// Its rows are a label and `index:value` pairs.
  bool is_libsvm() const;

 private:
  void plan_columns(Schema schema);

  Job& job_;
  const Subject& subject_;
  std::vector<std::string> names_;
  RowSource rows_;
  WritePlan write_plan_;
  std::string extension_;
  bool writes_columns_ = false;
  std::optional<std::string> new_column_;
  Block rejected_;
};

}  // namespace cleave::core
