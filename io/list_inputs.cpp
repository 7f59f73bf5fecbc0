#include <sys/stat.h>

#include <filesystem>

#include "base/text.h"
#include "io/input.h"

namespace cleave::core {

std::vector<Input> list_inputs(std::span<const std::string> arguments, const std::string& folder, NodeId node) {
  std::vector<Input> inputs;
  for (const std::string& argument : arguments) {
    if (argument == "-") {
      inputs.push_back({.path = "-", .name = "standard input", .label = "-", .is_stream = true, .node = node});
      continue;
    }
    const std::filesystem::path path = std::filesystem::path(folder) / argument;
    struct stat status{};
    if (stat(path.c_str(), &status) != 0) fail_on_file("read", argument);
    if (S_ISDIR(status.st_mode)) fail(printable(argument), " is a folder; name the files in it");
    inputs.push_back({.path = path,
                      .name = argument,
                      .label = path.filename(),
                      .is_stream = !S_ISREG(status.st_mode),
                      .stamp = stamp_of(status),
                      .node = node});
  }
  return inputs;
}

}  // namespace cleave::core
