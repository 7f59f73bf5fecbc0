#include "net/transport.h"

#include "base/module.h"
#include "base/text.h"

namespace cleave::core {

std::unique_ptr<Transport> make_zmq_transport(const std::string& secret, const std::optional<Address>& listen) {
  static const auto* const module = static_cast<const ZmqModule*>(load_module("zmq"));
  if (module == nullptr) fail("this installation of cleave lacks its module for the network, cleave/zmq.so");
  return module->make_transport(secret, listen);
}

}  // namespace cleave::core
