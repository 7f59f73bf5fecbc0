#pragma once

#include "base/text.h"
#include "cleave/frame.h"
#include "cleave/user_code.h"
#include "mrtask/runtime/job.h"
#include "net/messenger.h"

namespace cleave::core {

/// The nodes of a job by name, for messages about code that one of them lacks.
using Addresses = std::map<NodeId, std::string>;
Addresses addresses_of(const Job& job);

/// Throws, naming the node, if it lacks the code or has another version.
std::unique_ptr<UserCode> make_user_code(const UserTaskCall& call, const std::string& node);

template <class Erased>
std::unique_ptr<Erased> make_code(const UserTaskCall& call, const std::string& node) {
  std::unique_ptr<UserCode> code = make_user_code(call, node);
  if (dynamic_cast<Erased*>(code.get()) == nullptr)
    fail("on node ", node, ", ", quote(call.name), " names another kind of task");
  return std::unique_ptr<Erased>(static_cast<Erased*>(code.release()));
}

/// Adds users' columns to a schema, and returns their fields. Throws a usage error for those that it cannot take.
Schema add_outputs(const std::vector<Column>& columns, Schema& schema);

/// Runs users' code, and rethrows any exception as an Error whose message starts with the text that `where` returns.
template <class Where, class Body>
void with_error_context(const Where& where, const Body& body) {
  try {
    body();
  } catch (...) {
    const Error error = *Outcome::of(std::current_exception()).error;
    throw Error(error.failure(), cat(where(), ": ", error.what()));
  }
}

}  // namespace cleave::core
