// Runs of rows: a number of them, or runs of one length.

#include "base/text.h"
#include "split/partition/partition.h"
#include "split/sizes.h"

namespace cleave::core {
namespace {

class PartsPartition final : public PartitionMethod {
 public:
  std::string_view name() const override { return "parts"; }
  bool makes_all_parts() const override { return true; }
  void declare(OptionSet& options, PartitionSpec& spec) override {
    options.count(name(), spec.parts, "N",
                  cat("N runs of rows, or with ", option("hash"), " or ", option("range"), " N parts"), 1);
  }

  Plan plan(Job& /*job*/, const Keys& keys, const PartitionSpec& spec) const override {
    const Layout& layout = keys.frame.layout;
    return Plan::one_pass(Assignment::in_order(layout, Sizes::equal(spec.parts).resolve(layout.rows())),
                          spec.names_for(spec.parts));
  }
};

class RowsPartition final : public PartitionMethod {
 public:
  std::string_view name() const override { return "rows"; }
  void declare(OptionSet& options, PartitionSpec& /*spec*/) override {
    options.count(name(), each_, "N", "runs of N rows", 1);
    options.exclusive({name(), "parts"}, "each settles the number of parts");
  }

  Plan plan(Job& /*job*/, const Keys& keys, const PartitionSpec& spec) const override {
    const Layout& layout = keys.frame.layout;
    const std::uint64_t parts = (std::max<std::uint64_t>(layout.rows(), 1) - 1) / each_ + 1;
    if (parts > most_parts)
      fail(with_commas(parts), " parts are more than the limit of ", with_commas(most_parts), "; raise ",
           option(name()));
    std::vector<std::uint64_t> sizes(parts, each_);
    sizes.back() = layout.rows() - (parts - 1) * each_;
    return Plan::one_pass(Assignment::in_order(layout, std::move(sizes)), spec.names_for(parts));
  }

 private:
  std::uint64_t each_ = 0;
};

}  // namespace

std::shared_ptr<PartitionMethod> parts_partition() { return std::make_shared<PartsPartition>(); }
std::shared_ptr<PartitionMethod> rows_partition() { return std::make_shared<RowsPartition>(); }

}  // namespace cleave::core
