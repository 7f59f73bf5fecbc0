// The two methods that look at no column: at random, and in order.

#include "base/text.h"
#include "split/methods/split_method.h"

namespace cleave::core {
namespace {

class RandomMethod final : public SplitMethod {
 public:
  std::string_view name() const override { return "random"; }
  void declare(OptionSet& /*options*/, SplitSpec& /*spec*/) override {}

  Assigner assigner(Job& /*job*/, const Keys& keys, const SplitSpec& spec) const override {
    return assign_at_random(keys.frame.layout, spec.sizes);
  }
};

class InOrderMethod final : public SplitMethod {
 public:
  std::string_view name() const override { return "in-order"; }
  bool uses_seed() const override { return false; }
  void declare(OptionSet& options, SplitSpec& /*spec*/) override {
    options.add(Takes::nothing, name(), "", "the first rows go to the first part", [](const std::string&) {});
  }

  Assigner assigner(Job& /*job*/, const Keys& keys, const SplitSpec& spec) const override {
    const Layout& layout = keys.frame.layout;
    Assigner assigner = assign_at_random(layout, spec.sizes);
    assigner.assign = [rows = Assignment::in_order(layout, spec.sizes.resolve(layout.rows()))](std::uint64_t /*seed*/) {
      return BucketAssignment{rows};
    };
    return assigner;
  }
};

}  // namespace

Assigner assign_at_random(const Layout& layout, const Sizes& sizes) {
  return {[layout, rows = sizes.resolve(layout.rows())](std::uint64_t seed) {
            return BucketAssignment{Assignment::at_random(layout, rows, seed)};
          },
          cat("its share of ", count_of(layout.rows(), "row"), " is less than one; change the sizes")};
}

std::unique_ptr<SplitMethod> random_method() { return std::make_unique<RandomMethod>(); }
std::unique_ptr<SplitMethod> in_order_method() { return std::make_unique<InOrderMethod>(); }

}  // namespace cleave::core
