#include <aws/core/Aws.h>
#include <aws/core/auth/AWSCredentialsProviderChain.h>
#include <aws/core/config/ConfigAndCredentialsCacheManager.h>
#include <aws/identity-management/auth/STSProfileCredentialsProvider.h>

#include <mutex>

#include "io/s3/settings.h"

namespace cleave::core {
namespace {

std::function<AwsKeys()> find_key_source(const S3Settings& settings) {
  // It is never shut down, since pyarrow may share it and threads may outlast main().
  static std::once_flag started;
  std::call_once(started, [] { Aws::InitAPI(*new Aws::SDKOptions); });
  Aws::Config::ReloadCachedConfigFile();
  Aws::Config::ReloadCachedCredentialsFile();

  std::shared_ptr<Aws::Auth::AWSCredentialsProvider> provider;
  if (settings.key_source == "role_arn") {
    // The SDK's chain passes over a profile's role.
    provider = std::make_shared<Aws::Auth::STSProfileCredentialsProvider>(settings.profile.c_str());
  } else {
    provider = std::make_shared<Aws::Auth::DefaultAWSCredentialsProviderChain>();
  }
  return [provider] {
    const Aws::Auth::AWSCredentials found = provider->GetAWSCredentials();
    return AwsKeys{found.GetAWSAccessKeyId().c_str(), found.GetAWSSecretKey().c_str(), found.GetSessionToken().c_str()};
  };
}

}  // namespace

extern "C" const void* cleave_module() {
  static const AwsModule module{find_key_source};
  return &module;
}

}  // namespace cleave::core
