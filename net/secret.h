#pragma once

#include <string>

namespace cleave::core {

/// The CURVE keys that every holder of a cluster's secret derives, in Z85.
struct ClusterKeys {
  explicit ClusterKeys(const std::string& secret);

  std::string server_public;
  std::string server_secret;
  std::string client_public;
  std::string client_secret;
};

/// 256 random bits, as text.
std::string new_secret();
std::string default_secret_file();
/// With `create`, a file that does not exist is made, for its owner alone.
std::string read_secret(const std::string& path, bool create);

}  // namespace cleave::core
