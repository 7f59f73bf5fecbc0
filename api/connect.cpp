#include "api/connect.h"

#include <filesystem>

#include "base/text.h"
#include "mrtask/node.h"

namespace cleave::core {

WorkerOptions worker_options(const Arguments& arguments) {
  constexpr std::uint64_t most_threads = 1000;
  WorkerOptions options{static_cast<unsigned>(arguments.count("threads", 1, most_threads).value_or(0)),
                        arguments.size("memory").value_or(0)};
  if (const auto folder = arguments.text("temp-dir")) {
    if (!std::filesystem::is_directory(*folder)) fail("--temp-dir ", printable(*folder), " is not a folder");
    options.temp_dir = std::filesystem::absolute(*folder);
  }
  return options;
}

std::shared_ptr<Node> start_node(const Arguments& arguments) {
  return std::make_shared<Node>(worker_options(arguments));
}

}  // namespace cleave::core
