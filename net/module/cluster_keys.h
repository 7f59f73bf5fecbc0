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

}  // namespace cleave::core
