#include "base/module.h"

#include <dlfcn.h>

#include <filesystem>

#include "base/machine.h"
#include "base/text.h"

namespace cleave::core {

const void* load_module(const std::string& name) {
  const std::string path = cat(library_folder(), "/cleave/", name, ".so");
  if (!std::filesystem::exists(path)) return nullptr;
  void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
  void* entry = library == nullptr ? nullptr : dlsym(library, "cleave_module");
  if (entry == nullptr) fail("cannot load ", dlerror());  // NOLINT(concurrency-mt-unsafe): glibc's is.
  return reinterpret_cast<const void* (*)()>(entry)();
}

}  // namespace cleave::core
