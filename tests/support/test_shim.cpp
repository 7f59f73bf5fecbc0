// Loaded into a program with LD_PRELOAD, to see or slow what it asks of the system.

#include <dlfcn.h>
#include <netdb.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <string>

namespace {

template <class Function>
Function* original(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

void trace(const char* call, const std::string& path) {
  if (secure_getenv("SHIM_TRACE") != nullptr) dprintf(STDERR_FILENO, "%s %s\n", call, path.c_str());
}

std::string path_of(int descriptor) {
  return std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(descriptor));
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): those of the C library are reserved.
extern "C" {

[[gnu::visibility("default")]] int fsync(int descriptor) {
  trace("sync", path_of(descriptor));
  return original<int(int)>("fsync")(descriptor);
}

[[gnu::visibility("default")]] int fdatasync(int descriptor) {
  trace("sync", path_of(descriptor));
  return original<int(int)>("fdatasync")(descriptor);
}

[[gnu::visibility("default")]] int rename(const char* from, const char* to) noexcept {
  trace("rename", std::string(from) + " " + to);
  return original<int(const char*, const char*)>("rename")(from, to);
}

/// The name slow.test is loopback, which takes three seconds to find out. No name server is asked.
[[gnu::visibility("default")]] int getaddrinfo(const char* host, const char* service, const addrinfo* hints,
                                               addrinfo** found) {
  if (host != nullptr && std::string(host) == "slow.test") {
    usleep(3'000'000);
    host = "127.0.0.1";
  }
  return original<int(const char*, const char*, const addrinfo*, addrinfo**)>("getaddrinfo")(host, service, hints,
                                                                                             found);
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
