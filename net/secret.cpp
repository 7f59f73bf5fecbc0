#include "net/secret.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <filesystem>

#include "base/file.h"
#include "base/hash.h"
#include "base/machine.h"
#include "base/text.h"

namespace cleave::core {
namespace {

/// Making a hard link is atomic and never replaces a file, so nodes that start together agree on one secret.
void create_secret(const std::filesystem::path& path) {
  std::error_code ignored;
  std::filesystem::create_directories(path.parent_path(), ignored);
  const std::string draft = cat(path.string(), ".", hex_text(unique_number()));
  File(draft, O_WRONLY | O_CREAT | O_EXCL, path, 0600).write(new_secret() + "\n");
  std::filesystem::create_hard_link(draft, path, ignored);
  unlink(draft.c_str());
}

}  // namespace

std::string new_secret() {
  std::array<std::uint64_t, 4> bits{};
  if (getentropy(bits.data(), sizeof bits) != 0) fail_on_file("read", "the system's entropy");
  return cat(hex_text(bits[0]), hex_text(bits[1]), hex_text(bits[2]), hex_text(bits[3]));
}

std::string default_secret_file() { return user_folder("XDG_CONFIG_HOME", ".config") + "/secret"; }

std::string read_secret(const std::string& path, bool create) {
  if (access(path.c_str(), F_OK) != 0) {
    if (!create)
      fail("there is no secret file ", printable(path), "; copy the one that the first node made, or give ",
           option("secret-file"));
    create_secret(path);
  }
  std::string secret = File(path, O_RDONLY, path).read_all();
  secret.erase(secret.find_last_not_of(" \t\r\n") + 1);
  if (secret.empty())
    fail("the secret file ", printable(path), " is empty; remove it, and the first node makes a new one");
  return secret;
}

}  // namespace cleave::core
