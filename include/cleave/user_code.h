#pragma once

// How users' structs are named, found on other nodes and carried there. Nothing here is meant to be named by users.

#include <cereal/types/map.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/utility.hpp>
#include <cereal/types/vector.hpp>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

#include "cleave/archive.h"

// NOLINTBEGIN(bugprone-macro-parentheses): these are types.
#define CLEAVE_CORE_NAME(Struct, Erased, name)                                                    \
  inline std::string_view cleave_task_name(const Struct*) {                                       \
    static_cast<void>(::cleave::core::Named<Struct, ::cleave::core::Erased<Struct>>::registered); \
    return name;                                                                                  \
  }
// NOLINTEND(bugprone-macro-parentheses)

/// Whether a struct has an optional member function. Taking the address also finds a member with the wrong parameters,
/// which then fails to compile and is not silently ignored. A template has no address, so a call is tried as well.
#define CLEAVE_CORE_HAS(Struct, member, ...) \
  (requires { &Struct::member; } || requires(Struct& own) { own.member(__VA_ARGS__); })

namespace cleave::core {

/// A task, a vertex program or a worker's logic, with its type erased.
class UserCode {
 public:
  virtual ~UserCode() = default;
};

struct UserTaskCall {
  std::string name;
  int version = 1;
  bool repeatable = false;
  std::string fields;

  void serialize(auto& archive) { archive(name, version, repeatable, fields); }
};

using UserCodeMaker = std::unique_ptr<UserCode> (*)(std::string_view fields);
bool register_user_code(std::string_view name, int version, UserCodeMaker maker) noexcept;

template <class T>
std::string to_bytes(const T& value) {
  std::string bytes;
  if constexpr (!std::is_empty_v<T>) Writer{bytes}(value);
  return bytes;
}

template <class T>
T from_bytes(std::string_view bytes) {
  T value{};
  if constexpr (!std::is_empty_v<T>) Reader{bytes}(value);
  return value;
}

template <class T>
constexpr int version_of() {
  if constexpr (requires { T::version; }) return T::version;
  return 1;
}

template <class T>
UserTaskCall call_of(const T& code) {
  return {std::string(cleave_task_name(&code)), version_of<T>(), requires { requires T::repeatable; }, to_bytes(code)};
}

template <class T, class Erased>
struct Named {
  static std::unique_ptr<UserCode> make(std::string_view fields) { return std::make_unique<Erased>(fields); }
  static inline const bool registered =
      register_user_code(cleave_task_name(static_cast<const T*>(nullptr)), version_of<T>(), &make);
};

}  // namespace cleave::core
