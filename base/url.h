#pragma once

// A web address may hold a password, and its query a signature or a token. Neither is ever shown or stored.

#include <string>
#include <string_view>

namespace cleave::core {

/// Without its user, password, query and fragment.
std::string url_without_secrets(std::string_view url);
/// Does that to each http:// and https:// URL in a message.
std::string hide_url_secrets(std::string_view message);

}  // namespace cleave::core
