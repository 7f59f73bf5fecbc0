#pragma once

#include "ops/report/report_file.h"
#include "ops/table/input_options.h"
#include "ops/table/keyed_table.h"
#include "ops/table/output_options.h"
#include "split/method.h"
#include "split/part_options.h"
#include "split/plan.h"

namespace cleave::core {

struct Divided {
  Json manifest;
  /// One for each part, where a frame was divided into frames.
  std::vector<FrameHandle> frames{};
};

/// What is known of a division before the data is read.
struct Outline {
  std::string_view command{};
  /// For the manifest.
  std::string method{};
  std::uint64_t seed = 0;
  bool shuffles = false;
  /// The parts' names, or none where the rows decide them.
  std::vector<std::string> names{};
  /// There may be a part `unused` besides.
  bool may_leave_rows = false;
  std::optional<std::string> tag{};
  /// It looks at its key columns only once, through KeyedTable::stream(), so the first pass does not keep them.
  bool streams_keys = false;
  /// Every column is a key, even one that first appears late in a file.
  bool reads_all_columns = false;
};

/// A command that takes rows from one table, which a library may hand over as a frame.
class TableRequest : public Request {
 public:
  /// Writes files, or makes frames of a frame if there is no output path. Parts of a frame without a name get none.
  virtual Divided divide(const Context& context, TableRef table) = 0;
  /// Which of the table's columns it looks at.
  virtual std::vector<KeyColumn> key_columns(std::span<const std::string> table) const = 0;

  InputOptions input;
};

/// A command that divides a table into parts with a manifest. A subclass only says which row goes where.
class DivideRequest : public TableRequest {
 public:
  void declare(OptionSet& options) final;
  Json run(const Context& context) final { return divide(context, input.table(context, operands_)).manifest; }
  Divided divide(const Context& context, TableRef table) final;

  /// The checks that its parts must pass.
  virtual void promise(AuditSpec& checks, const ColumnsInParts& in_parts) const = 0;
  /// Runs before the job: it warns of options, and reads other inputs. Gives the files that it read.
  virtual std::vector<std::string> prepare(const Context& context) = 0;
  virtual Plan plan(Job& job, const KeyedTable& table) const = 0;

 protected:
  /// The options that the manifest is to show are appended to `record`.
  virtual void declare_division(OptionSet& options, std::vector<GivenOption>& record) = 0;
  virtual Outline outline() const = 0;

 private:
  void check_destination(const Context& context, const TableRef& table, const Outline& known) const;
  Report report_on(const Context& context, const TableRef& table, const Divided& divided) const;
  std::vector<std::uint32_t> choose_parts(Plan& plan) const;
  Json request_json(const Outline& known) const;
  Divided to_frames(Job& job, const TableRef& table, const Outline& known) const;
  Json to_files(Job& job, const TableRef& table, const Outline& known, std::vector<std::string> other_inputs) const;

  std::vector<std::string> operands_;
  std::vector<GivenOption> recorded_;
  OutputOptions output_;
  ReportFile report_;
  std::uint64_t rows_per_file_ = 0;
  bool per_file_ = false;
  std::optional<std::string> only_;
  std::string manifest_path_;
  bool dry_run_ = false;
};

/// Warns of a seed that neither the method nor a shuffle uses.
void warn_of_idle_seed(Observer& observer, const PartOptions& parts, const DivisionMethod& method);

}  // namespace cleave::core
