#pragma once

// The table of commands that the command line, the shell, Python and C++ share.

#include "ops/request.h"
#include "split/method.h"

namespace cleave::core {

class TableRequest;

enum class Where : std::uint8_t { anywhere, shell };

struct Command {
  std::string_view name;
  RequestMaker* make;
  std::string_view summary;
  Where where = Where::anywhere;
};

std::span<const Command> all_commands();
/// Throws a usage error.
const Command& find_command(std::string_view name);

/// What every command accepts, after its own options.
struct CommonOptions {
  void declare(OptionSet& options);

  bool json = false;
  bool quiet = false;
  bool verbose = false;
  /// For a command that reads no file, and so has no use for it.
  std::uint64_t chunk_size = 0;
};

/// For the calls of a library: fills what `declare` declares. Without operands, the caller hands frames over itself.
CommonOptions fill(std::string_view owner, const std::function<void(OptionSet&)>& declare,
                   std::span<const Option> options, const std::vector<std::string>* operands = nullptr);
void fill(std::string_view command, Request& request, std::span<const Option> options,
          const std::vector<std::string>* operands = nullptr);

Json run_command(const Context& context, std::string_view name, const std::vector<std::string>& operands,
                 std::span<const Option> options);
/// The filled request of a command that divides a table, such as "split".
std::unique_ptr<TableRequest> divide_request(std::string_view name, std::span<const Option> options);

}  // namespace cleave::core
