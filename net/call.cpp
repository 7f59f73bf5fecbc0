#include "net/call.h"

#include <new>

#include "base/text.h"

namespace cleave::core {

Outcome Outcome::of(const std::exception_ptr& exception) {
  try {
    std::rethrow_exception(exception);
  } catch (const Error& error) {
    return {.error = error};
  } catch (const std::bad_alloc&) {
    return {.error = Error(Failure::failed, cat("the system has no memory left; set a lower ", option("memory")))};
  } catch (const std::exception& error) {
    return {.error = Error(Failure::failed, error.what())};
  } catch (...) {
    return {.error = Error(Failure::failed, "a task threw something that is not a std::exception")};
  }
}

Outcome Outcome::of_calling(const std::function<Message()>& body) try { return {body()}; } catch (...) {
  return of(std::current_exception());
}

const Message& Outcome::value() const {
  if (error) throw Error(*error);
  return message;
}

}  // namespace cleave::core
