#pragma once

// What the AWS_* variables and the files in ~/.aws say.

#include <functional>
#include <string>

namespace cleave::core {

/// Empty keys make requests without a signature, which public buckets take.
struct AwsKeys {
  std::string id{};
  std::string secret{};
  std::string token{};

  bool operator==(const AwsKeys&) const = default;
};

struct S3Settings {
  /// As this process's variables and files are now. Throws if they make no sense; no message holds a secret.
  static S3Settings read();

  std::string profile;
  std::string region;
  /// Without a slash at its end. Empty for Amazon's own.
  std::string endpoint;
  /// "path", "virtual", or anything else to leave it to the endpoint and the bucket.
  std::string addressing_style;
  std::string certificates;
  unsigned attempts = 0;
  /// Empty unless the variables or the files hold the keys themselves.
  AwsKeys keys;
  /// Otherwise the setting that says how to get them, such as "credential_process", if there is one.
  std::string key_source;

  bool operator==(const S3Settings&) const = default;
};

/// What the `cleave_module` of the module for the AWS SDK gives. The SDK serves only to get keys that are not written
/// down: from a role, single sign-on, a program, a container or the machine.
struct AwsModule {
  /// The result gives empty keys if it finds none. It is called by one thread at a time.
  std::function<AwsKeys()> (*find_key_source)(const S3Settings& settings);
};

}  // namespace cleave::core
