#include "io/filter/condition.h"

#include <algorithm>
#include <optional>
#include <unordered_set>
#include <utility>

#include "base/ascii.h"
#include "base/text.h"
#include "io/filter/exact_number.h"
#include "io/filter/like.h"

namespace cleave::core {
namespace {

using enum Truth;

constexpr TruthTable negation{yes, unknown, no};
constexpr TruthTable at_least{no, yes, yes};
constexpr TruthTable at_most{yes, yes, no};
// The longer signs come first, since a token is the first that fits.
constexpr auto comparisons = std::to_array<std::pair<std::string_view, TruthTable>>({{"<=", at_most},
                                                                                     {">=", at_least},
                                                                                     {"<>", {yes, no, yes}},
                                                                                     {"!=", {yes, no, yes}},
                                                                                     {"==", {no, yes, no}},
                                                                                     {"=", {no, yes, no}},
                                                                                     {"<", {yes, no, no}},
                                                                                     {">", {no, no, yes}}});
constexpr auto reserved_words = std::to_array<std::string_view>({"and", "or", "not", "in", "is", "between", "like"});

bool is_in_word(char letter) {
  return is_digit(letter) || ((letter | 32) >= 'a' && (letter | 32) <= 'z') || letter == '_' || letter == '.' ||
         (letter & 0x80) != 0;
}

struct Token {
  enum class Kind : std::uint8_t { end, word, name, number, text, sign };

  Kind kind = Kind::end;
  std::string text{};
  std::size_t at = 0;
};

ConditionTerm term_of(ConditionTerm::Kind kind, const Operand& first, const TruthTable& table = {}) {
  return {kind, {first}, {}, table};
}

ConditionTerm mapped(ConditionTerm term, const TruthTable& table) {
  ConditionTerm result{.kind = ConditionTerm::Kind::map, .table = table};
  result.terms.push_back(std::move(term));
  return result;
}

class Parser {
 public:
  explicit Parser(Condition& out) : out_(out), text_(out.text) { advance(); }

  void parse() {
    out_.root = disjunction();
    if (token_.kind != Token::Kind::end) expected("a comparison, AND, OR or the end");
  }

 private:
  [[noreturn]] void refuse(std::size_t at, const std::string& problem) const { fail_usage(out_.place(at), problem); }

  [[noreturn]] void expected(std::string_view what) const {
    const auto is_sign_among = [this](std::string_view signs) {
      return token_.kind == Token::Kind::sign && signs.find(token_.text) != std::string_view::npos;
    };
    const bool follows_digit = token_.at > 0 && is_digit(text_[token_.at - 1]);
    std::string_view hint;
    if (is_sign_among("&|!~")) hint = "; write AND, OR and NOT as words";
    if (is_sign_among("+-*/%")) hint = "; there is no arithmetic, and a name with such a sign goes in double quotes";
    if (is_sign_among("-/:") && follows_digit) hint = "; a date or a time goes in single quotes";
    if (is_sign_among("(") && previous_ == Token::Kind::word) hint = "; there are no functions";
    if (token_.kind == Token::Kind::word && previous_ == Token::Kind::word)
      hint = "; a name with spaces goes in double quotes, and a text in single quotes";
    refuse(token_.at, cat("expected ", what, hint));
  }

  /// A quote inside is doubled.
  std::string take_quoted() {
    const std::size_t start = next_++;
    std::string content;
    while (true) {
      const std::size_t close = text_.find(text_[start], next_);
      if (close == std::string_view::npos) refuse(start, "this quote is never closed");
      content += text_.substr(next_, close - next_);
      next_ = close + 1;
      if (next_ == text_.size() || text_[next_] != text_[start]) return content;
      content += text_[next_++];
    }
  }

  std::string take_word(bool is_number) {
    const std::size_t start = next_;
    const auto is_exponent_sign = [&] {
      return is_number && (text_[next_] == '-' || text_[next_] == '+') && (text_[next_ - 1] | 32) == 'e';
    };
    while (next_ < text_.size() && (is_in_word(text_[next_]) || is_exponent_sign())) ++next_;
    return std::string(text_.substr(start, next_ - start));
  }

  std::string take_sign() {
    const std::string_view rest = text_.substr(next_);
    const auto* known =
        std::ranges::find_if(comparisons, [&](const auto& each) { return rest.starts_with(each.first); });
    const std::size_t size = known == comparisons.end() ? 1 : known->first.size();
    next_ += size;
    return std::string(rest.substr(0, size));
  }

  /// Returns the token that it leaves behind.
  Token advance() {
    using enum Token::Kind;
    const std::size_t at = next_ = std::min(text_.find_first_not_of(" \t\r\n", next_), text_.size());
    const std::string_view rest = text_.substr(at);
    Token token{.at = at};
    if (rest.starts_with("‘") || rest.starts_with("“")) refuse(at, "write straight quotes, ' or \"");
    if (rest.empty()) {
      token.kind = end;
    } else if (rest[0] == '\'' || rest[0] == '"' || rest[0] == '`') {
      token = {rest[0] == '\'' ? text : name, take_quoted(), at};
    } else if (is_in_word(rest[0])) {
      const bool is_number = is_digit(rest[0]) || rest[0] == '.';
      token = {is_number ? number : word, take_word(is_number), at};
    } else {
      token = {sign, take_sign(), at};
    }
    previous_ = token_.kind;
    return std::exchange(token_, std::move(token));
  }

  /// Takes a sign, or a keyword that is given in small letters.
  bool take(std::string_view wanted) {
    const bool is_plain = token_.kind == Token::Kind::word || token_.kind == Token::Kind::sign;
    if (!is_plain || token_.text.size() != wanted.size() || lower(token_.text) != wanted) return false;
    advance();
    previous_ = Token::Kind::sign;
    return true;
  }

  void require(std::string_view wanted, std::string_view shown) {
    if (!take(wanted)) expected(shown);
  }

  /// Every recursion passes through here, so the depth of the stack is bounded.
  ConditionTerm nested(std::size_t at, ConditionTerm (Parser::*rule)()) {
    if (++depth_ > deepest_condition)
      refuse(at, cat("parentheses and NOT may be nested at most ", deepest_condition, " deep"));
    ConditionTerm term = (this->*rule)();
    --depth_;
    return term;
  }

  ConditionTerm chain(ConditionTerm::Kind kind, std::string_view word, ConditionTerm (Parser::*rule)()) {
    ConditionTerm all{kind};
    all.terms.push_back((this->*rule)());
    while (take(word)) all.terms.push_back((this->*rule)());
    return all.terms.size() == 1 ? std::move(all.terms.front()) : std::move(all);
  }

  ConditionTerm disjunction() { return chain(ConditionTerm::Kind::any, "or", &Parser::conjunction); }
  ConditionTerm conjunction() { return chain(ConditionTerm::Kind::all, "and", &Parser::negated); }

  ConditionTerm negated() {
    const std::size_t at = token_.at;
    if (take("not")) return mapped(nested(at, &Parser::negated), negation);
    ConditionTerm term = primary();
    if (term.kind == ConditionTerm::Kind::value) term = predicate(std::move(term));
    return take("is") ? truth_test(std::move(term)) : term;
  }

  ConditionTerm primary() {
    const std::size_t at = token_.at;
    if (!take("(")) return term_of(ConditionTerm::Kind::value, operand());
    ConditionTerm inner = nested(at, &Parser::disjunction);
    if (token_.kind == Token::Kind::end) refuse(at, "this parenthesis is never closed");
    require(")", "AND, OR or )");
    return inner;
  }

  ConditionTerm predicate(ConditionTerm value) {
    const Operand& left = value.operands.front();
    for (const auto& [sign, table] : comparisons) {
      if (take(sign)) return comparison(left, table);
    }
    const bool is_negated = take("not");
    std::optional<ConditionTerm> term;
    if (take("in")) {
      term = list(left);
    } else if (take("between")) {
      term = range(left);
    } else if (take("like")) {
      term = pattern(left);
    }
    if (!is_negated) return term ? std::move(*term) : std::move(value);
    if (!term) expected("IN, BETWEEN or LIKE");
    return mapped(std::move(*term), negation);
  }

  ConditionTerm comparison(const Operand& left, const TruthTable& table) {
    ConditionTerm term = term_of(ConditionTerm::Kind::compare, left, table);
    term.operands.push_back(operand());
    return term;
  }

  ConditionTerm list(const Operand& left) {
    require("(", "a list in parentheses");
    ConditionTerm term = term_of(ConditionTerm::Kind::in, left);
    do {
      term.operands.push_back(operand());
    } while (take(","));
    require(")", "a comma or )");
    return term;
  }

  ConditionTerm range(const Operand& left) {
    ConditionTerm both{ConditionTerm::Kind::all};
    both.terms.push_back(comparison(left, at_least));
    require("and", "AND and the upper bound");
    both.terms.push_back(comparison(left, at_most));
    return both;
  }

  ConditionTerm pattern(const Operand& left) {
    if (left.kind != Operand::Kind::column) refuse(left.at, "LIKE takes a column on its left");
    ConditionTerm term = term_of(ConditionTerm::Kind::like, left);
    term.operands.push_back(quoted_text("a pattern in single quotes"));
    term.operands.push_back(take("escape") ? quoted_text("a character in single quotes") : Operand{});
    if (term.operands[2].text.size() > 1) refuse(term.operands[2].at, "the escape is one ASCII character");
    if (const auto problem = LikePattern::problem_of(term.operands[1].text, term.operands[2].text))
      refuse(term.operands[1].at, *problem);
    return term;
  }

  Operand quoted_text(std::string_view shown) {
    if (token_.kind != Token::Kind::text) expected(shown);
    return operand();
  }

  /// What follows IS.
  ConditionTerm truth_test(ConditionTerm term) {
    const bool is_negated = take("not");
    if (take("true")) {
      term = mapped(std::move(term), {no, no, yes});
    } else if (take("false")) {
      term = mapped(std::move(term), {yes, no, no});
    } else if (!take("null")) {
      expected("NULL, TRUE or FALSE");
    } else if (term.kind == ConditionTerm::Kind::value) {
      term.kind = ConditionTerm::Kind::is_null;
    } else {
      term = mapped(std::move(term), {no, yes, no});
    }
    return is_negated ? mapped(std::move(term), negation) : term;
  }

  Operand operand() {
    const std::size_t at = token_.at;
    if (take("null")) return {Operand::Kind::null, {}, at};
    if (take("true")) return {Operand::Kind::number, "1", at};
    if (take("false")) return {Operand::Kind::number, "0", at};
    if (take("-")) return number("-", at);
    if (take("+") || token_.kind == Token::Kind::number) return number("", at);
    if (token_.kind == Token::Kind::text) return {Operand::Kind::text, advance().text, at};
    const std::string word = token_.kind == Token::Kind::word ? lower(token_.text) : "";
    if (token_.kind != Token::Kind::name && (word.empty() || std::ranges::count(reserved_words, word) > 0))
      expected("a column or a value");
    Operand column{Operand::Kind::column, advance().text, at};
    if ((word == "date" || word == "timestamp") && token_.kind == Token::Kind::text)
      return {Operand::Kind::time, advance().text, at};
    if (names_.insert(column.text).second) out_.columns.push_back(column);
    return column;
  }

  Operand number(std::string_view sign, std::size_t at) {
    if (token_.kind != Token::Kind::number) expected("a number");
    if (!ExactNumber::parse(token_.text))
      refuse(token_.at, cat(quote(token_.text), " is no number; a name that starts so goes in double quotes"));
    return {Operand::Kind::number, cat(sign, advance().text), at};
  }

  Condition& out_;
  std::string_view text_;
  std::size_t next_ = 0;
  Token token_;
  /// A keyword counts as a sign.
  Token::Kind previous_ = Token::Kind::end;
  std::size_t depth_ = 0;
  std::unordered_set<std::string> names_;
};

}  // namespace

Condition Condition::parse(std::string text) {
  if (!is_utf8(text)) fail_usage(option("where"), " takes UTF-8, not ", quote(text));
  Condition condition{std::move(text)};
  Parser(condition).parse();
  return condition;
}

std::string Condition::place(std::size_t at) const {
  constexpr std::size_t shown = 30;
  std::size_t begin = at - std::min(at, shown);
  std::size_t end = std::min(at + shown, text.size());
  while (is_continuation(text[begin])) --begin;
  while (is_continuation(text[end])) ++end;
  const std::string_view before = std::string_view(text).substr(0, at);
  return cat(option("where"), ", character ", at - std::ranges::count_if(before, is_continuation) + 1, " (",
             begin > 0 ? "…" : "", printable(before.substr(begin)), "▶", printable(text.substr(at, end - at)),
             end < text.size() ? "…" : "", "): ");
}

}  // namespace cleave::core
