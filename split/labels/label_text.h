#pragma once

// The labels in one cell of text. A cell is first cut into tokens, which point into it. The few distinct tokens are
// then turned into names.

#include <string>
#include <string_view>

#include "base/array.h"

namespace cleave::core {

/// Appends the elements of a list as JSON, Python or NumPy writes it: `["a", 1]`, `['a', 'b']`, `[1 2]`. Strings keep
/// their quotes. With `bare_words`, other elements may lack them too: `[red, dark blue]`. Appends nothing, and returns
/// false, unless the text is such a list and flat.
bool append_list_tokens(std::string_view text, bool bare_words, Array<std::string_view>& tokens);
/// The label that such an element spells, or the empty text for none.
std::string name_of_list_token(std::string_view token);

/// Appends the pieces between the separators.
void append_separated_tokens(std::string_view text, std::string_view separator, Array<std::string_view>& tokens);

}  // namespace cleave::core
