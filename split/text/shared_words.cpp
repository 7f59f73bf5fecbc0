#include "split/text/shared_words.h"

#include <span>

#include "base/integer_table.h"

namespace cleave::core {

SharedWords::Run SharedWords::longest(std::string_view a, std::string_view b) {
  const std::span<const std::uint64_t> ours = first_.runs(a);
  const std::span<const std::uint64_t> theirs = second_.runs(b);
  if (theirs.empty()) return {};
  IntegerTable table;
  table.reserve(theirs.size() + 1);
  ids_.resize(theirs.size());
  table.intern({reinterpret_cast<const std::int64_t*>(theirs.data()), theirs.size()}, ids_.data());
  first_places_.resize(table.size());
  for (std::size_t place = ids_.size(); place-- > 0;) first_places_[ids_[place]] = static_cast<std::uint32_t>(place);

  Run best;
  for (std::size_t at = 0, count = 1; at < ours.size(); at += count) {
    count = 1;
    const std::uint32_t id = table.find(static_cast<std::int64_t>(ours[at]));
    if (id == IntegerTable::absent) continue;
    const std::size_t place = first_places_[id];
    while (at + count < ours.size() && place + count < theirs.size() && ours[at + count] == theirs[place + count])
      ++count;
    const Run found{first_.words_of(a, at, count), static_cast<std::uint32_t>(count - 1 + least_words_)};
    if (found.words > best.words && found.text == second_.words_of(b, place, count)) best = found;
  }
  return best;
}

}  // namespace cleave::core
