#include "io/s3/xml.h"

#include <algorithm>

#include "base/module.h"
#include "base/text.h"

namespace cleave::core {

std::optional<XmlElement> XmlElement::parse(std::string_view document) {
  static const auto* const module = static_cast<const S3XmlModule*>(load_module("s3"));
  if (module == nullptr) fail("this installation of cleave lacks its module for S3, s3.so");
  return module->parse(document);
}

std::string XmlElement::text_of(std::string_view child) const {
  const auto found = std::ranges::find(children, child, &XmlElement::name);
  return found == children.end() ? "" : found->text;
}

}  // namespace cleave::core
