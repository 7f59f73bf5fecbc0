#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>

#ifdef __SANITIZE_THREAD__
// ZeroMQ, libsodium and the C++ runtime are not built with the sanitizer, which therefore misses what orders their
// threads, such as the count of an exception's owners.
extern "C" const char* __tsan_default_suppressions() {
  return "called_from_lib:libzmq.so\ncalled_from_lib:libsodium.so\nrace:exception_ptr::_M_release\nrace:__gxx_"
         "exception_cleanup\n";
}
#endif
