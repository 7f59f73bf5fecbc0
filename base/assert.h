#pragma once

// CLEAVE_ASSERT states an invariant of cleave's own, never a check of input. Builds with the tests check it, and
// packages do not. It is no <cassert>, since leaving NDEBUG out would also slow the libraries' headers.

namespace cleave::core {

[[noreturn]] void fail_assertion(const char* condition, const char* file, int line) noexcept;

}  // namespace cleave::core

#ifdef CLEAVE_ASSERTIONS
#define CLEAVE_ASSERT(...) \
  ((__VA_ARGS__) ? static_cast<void>(0) : ::cleave::core::fail_assertion(#__VA_ARGS__, __FILE_NAME__, __LINE__))
#else
#define CLEAVE_ASSERT(...) static_cast<void>(false && (__VA_ARGS__))
#endif
