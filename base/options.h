#pragma once

// A request declares each of its options once, and binds it to a typed field. The command line, the shell, Python, C++
// and stored manifests all fill a request through that declaration, and help and completion are made from it.

#include <deque>
#include <functional>
#include <span>
#include <string_view>

#include "cleave/options.h"

namespace cleave::core {

/// What an option's value is. `texts`, `columns` and `paths` may be given several times.
enum class Takes : std::uint8_t { nothing, text, texts, column, columns, path, paths };

/// An option as the user gave it, for a manifest to record.
struct GivenOption {
  std::string_view name;
  Takes takes = Takes::nothing;
  std::vector<std::string> values{};
  /// It stands in for the user's own; see OptionSet::inherit().
  bool is_inherited = false;
};

struct DeclaredOption : GivenOption {
  std::string_view section{};
  std::string_view placeholder{};
  std::string help{};
  /// Parses one value into the request. Throws a usage error.
  std::function<void(const std::string&)> set{};
  std::vector<GivenOption>* record = nullptr;
  char letter = 0;
  /// It takes all the words that follow it, as a shell's pattern gives them.
  bool is_greedy = false;

  bool repeats() const { return takes == Takes::texts || takes == Takes::columns || takes == Takes::paths; }
};

/// The operands and options of one request, which must stay where it is until it is filled. Belongs to one thread.
class OptionSet {
 public:
  using Setter = std::function<void(const std::string&)>;

  /// `owner` is what messages call the request, such as "split".
  explicit OptionSet(std::string_view owner) : owner_(owner) {}
  OptionSet(const OptionSet&) = delete;
  OptionSet& operator=(const OptionSet&) = delete;

  void operand(std::string_view placeholder, std::string& field);
  /// All the remaining operands: at least one, unless the placeholder is in brackets.
  void operands(std::string_view placeholder, std::vector<std::string>& field);

  /// The heading, in help, of the options that follow. Those of them that are given are also appended to `record`.
  void section(std::string_view heading, std::vector<GivenOption>* record = nullptr);
  /// Another heading, with the same record.
  void subsection(std::string_view heading) { section_ = heading; }
  DeclaredOption& add(Takes takes, std::string_view name, std::string_view placeholder, std::string help, Setter set);
  DeclaredOption& flag(std::string_view name, bool& field, std::string help);
  DeclaredOption& list(Takes takes, std::string_view name, std::vector<std::string>& field,
                       std::string_view placeholder, std::string help);
  void columns(std::string_view name, std::vector<std::string>& field, std::string help) {
    list(Takes::columns, name, field, "COLS", std::move(help));
  }
  /// These take a plain field, or an optional one.
  DeclaredOption& text(std::string_view name, auto& field, std::string_view placeholder, std::string help,
                       Takes takes = Takes::text) {
    return add(takes, name, placeholder, std::move(help), [&field](const std::string& value) { field = value; });
  }
  DeclaredOption& count(std::string_view name, auto& field, std::string_view placeholder, std::string help,
                        std::uint64_t least = 0, std::uint64_t most = UINT64_MAX) {
    return add(Takes::text, name, placeholder, std::move(help),
               [=, &field](const std::string& value) { field = count_in(name, value, least, most); });
  }
  void number(std::string_view name, auto& field, std::string_view placeholder, std::string help, double least,
              double most) {
    add(Takes::text, name, placeholder, std::move(help),
        [=, &field](const std::string& value) { field = number_in(name, value, least, most); });
  }
  void size(std::string_view name, std::uint64_t& field, std::string help, std::uint64_t most = UINT64_MAX);

  /// At most one of them may be given.
  void exclusive(std::vector<std::string_view> names, std::string reason);
  /// None of `names` may be given without `other`.
  void needs(std::vector<std::string_view> names, std::string_view other);
  /// A check of which options are given. It runs before any value is parsed.
  void rule(std::function<void()> check) { rules_.push_back(std::move(check)); }
  /// A step that needs several fields. These run in order, once all fields are set.
  void finally(std::function<void()> step) { final_steps_.push_back(std::move(step)); }
  /// `source` runs before the rules, and gives options that count as given. Those are left out that the user gave too,
  /// that one of the user's excludes, or that need one which is then missing.
  void inherit(std::function<std::vector<Option>()> source) { inherited_ = std::move(source); }
  /// For rules: throws "OPTION why" if one of them is given.
  void refuse(const std::vector<std::string_view>& names, const std::string& why) const;

  /// Both throw usage errors. Operands come first, where the request has any.
  void fill_operands(std::span<const std::string> words);
  void fill(std::span<const Option> given);

  /// Such as "NAME INPUT...".
  const std::string& usage() const { return usage_; }
  const std::deque<DeclaredOption>& declared() const { return declared_; }
  std::vector<std::string> names() const;
  /// Null if it is not declared.
  const DeclaredOption* find(std::string_view name) const;
  bool is_given(std::string_view name) const;
  void drop_section(std::string_view heading);

  /// The arguments that name columns. fill() adds those of Takes::column and Takes::columns.
  std::vector<std::string> named_columns;

  static std::uint64_t count_in(std::string_view name, const std::string& text, std::uint64_t least,
                                std::uint64_t most);

 private:
  static double number_in(std::string_view name, const std::string& text, double least, double most);
  DeclaredOption& take(const Option& given);
  void take_inherited(std::vector<Option> inherited);
  /// The option inside a message.
  std::string mention(std::string_view name) const;

  std::string owner_;
  std::string usage_;
  std::vector<std::string*> single_operands_;
  std::vector<std::string>* other_operands_ = nullptr;
  std::string_view section_;
  std::vector<GivenOption>* record_ = nullptr;
  std::deque<DeclaredOption> declared_;
  std::function<std::vector<Option>()> inherited_;
  std::vector<std::vector<std::string_view>> exclusions_;
  std::vector<std::pair<std::string_view, std::string_view>> needs_;
  std::vector<std::function<void()>> rules_;
  std::vector<std::function<void()>> final_steps_;
};

}  // namespace cleave::core
