#include "io/s3/settings.h"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <optional>

#include "base/text.h"
#include "io/file_system.h"
#include "io/http/http.h"

namespace cleave::core {
namespace {

/// A setting that is indented below `s3 =` has a name such as "s3.endpoint_url".
using Section = std::map<std::string, std::string>;

std::string stripped(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return std::string(text.substr(0, text.find_last_not_of(blanks) + 1));
}

std::string variable(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): cleave sets none.
  return value == nullptr ? "" : stripped(value);
}

std::string first_given(std::initializer_list<std::string> values) {
  const auto* const found = std::ranges::find_if_not(values, &std::string::empty);
  return found == values.end() ? "" : *found;
}

/// "profile a" for `[ profile  "a" ] # mine`.
std::string section_name(const std::string& line) {
  std::vector<std::string> words = split_at(line.substr(1, line.find(']') - 1), ' ');
  std::erase(words, "");
  std::string name = join(words, " ");
  std::erase(name, '"');
  return name;
}

std::map<std::string, Section> read_sections(const char* path_variable, const char* usual_path) {
  std::string path = first_given({variable(path_variable), usual_path});
  if (path.starts_with("~/")) path.replace(0, 1, variable("HOME"));
  if (!file_system_of(path).is_local() || stat_file(path).kind != FileInfo::file) return {};
  std::string text = read_file(path);
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);

  std::map<std::string, Section> sections;
  Section* section = nullptr;
  std::string parent;
  std::size_t parent_indent = 0;
  for (const std::string& raw : split_at(text, '\n')) {
    const std::string line = stripped(raw);
    const std::size_t indent = raw.find_first_not_of(" \t");
    const std::size_t equals = line.find('=');
    if (line.empty() || line[0] == '#' || line[0] == ';') continue;
    if (line[0] == '[' || indent <= parent_indent) parent.clear();
    if (line[0] == '[') section = &sections[section_name(line)];
    if (line[0] == '[' || section == nullptr || equals == std::string::npos) continue;
    const std::string name = parent + lower(stripped(line.substr(0, equals)));
    const std::string& value = (*section)[name] = stripped(line.substr(equals + 1));
    if (!value.empty() || !parent.empty()) continue;
    parent = name + ".";
    parent_indent = indent;
  }
  return sections;
}

/// A profile's settings from both files, with those of its `services` section. Nothing if neither file has it.
std::optional<Section> read_profile(const std::string& name) {
  auto config = read_sections("AWS_CONFIG_FILE", "~/.aws/config");
  auto credentials = read_sections("AWS_SHARED_CREDENTIALS_FILE", "~/.aws/credentials");
  const std::string in_config = name == "default" && !config.contains("profile default") ? name : "profile " + name;
  if (!credentials.contains(name) && !config.contains(in_config)) return std::nullopt;
  Section profile = credentials[name];
  profile.merge(config[in_config]);
  profile["services.endpoint_url"] = config["services " + profile["services"]]["s3.endpoint_url"];
  return profile;
}

std::string endpoint_of(Section& profile) {
  if (lower(first_given(
          {variable("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS"), profile["ignore_configured_endpoint_urls"]})) == "true")
    return {};
  std::string endpoint =
      first_given({variable("AWS_ENDPOINT_URL_S3"), variable("AWS_ENDPOINT_URL"), profile["services.endpoint_url"],
                   profile["s3.endpoint_url"], profile["endpoint_url"]});
  if (endpoint.empty()) return {};
  while (endpoint.ends_with('/')) endpoint.pop_back();
  if (!is_web_address(endpoint) || endpoint.find("://") == std::string::npos || without_secrets(endpoint) != endpoint)
    fail(
        "the endpoint for S3 (AWS_ENDPOINT_URL) must be like https://host or http://host:9000, with no password or "
        "query");
  return endpoint;
}

/// In the order of the AWS command: the variables, a role, and then the profile's own keys.
void find_keys(Section& profile, S3Settings& settings) {
  AwsKeys& keys = settings.keys;
  keys = {variable("AWS_ACCESS_KEY_ID"), variable("AWS_SECRET_ACCESS_KEY"), variable("AWS_SESSION_TOKEN")};
  if (keys.id.empty() != keys.secret.empty()) fail("only one of AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY is set");
  if (!keys.id.empty()) return;
  keys = {};
  for (const char* source : {"web_identity_token_file", "role_arn", "sso_session", "sso_start_url", "login_session"}) {
    if (settings.key_source.empty() && !profile[source].empty()) settings.key_source = source;
  }
  if (settings.key_source.empty() && !variable("AWS_WEB_IDENTITY_TOKEN_FILE").empty())
    settings.key_source = "AWS_WEB_IDENTITY_TOKEN_FILE";
  if (!settings.key_source.empty()) return;
  keys = {profile["aws_access_key_id"], profile["aws_secret_access_key"], profile["aws_session_token"]};
  if (keys.id.empty() != keys.secret.empty())
    fail("the AWS profile ", quote(settings.profile), " has only one of aws_access_key_id and aws_secret_access_key");
  if (keys.id.empty() && !profile["credential_process"].empty()) settings.key_source = "credential_process";
}

}  // namespace

S3Settings S3Settings::read() {
  S3Settings settings;
  settings.profile = first_given({variable("AWS_PROFILE"), variable("AWS_DEFAULT_PROFILE"), "default"});
  const std::optional<Section> found = read_profile(settings.profile);
  if (!found && settings.profile != "default")
    fail("there is no AWS profile ", quote(settings.profile), " (AWS_PROFILE) in ~/.aws/config or ~/.aws/credentials");
  Section profile = found.value_or(Section{});

  settings.region =
      first_given({variable("AWS_REGION"), variable("AWS_DEFAULT_REGION"), profile["region"], "us-east-1"});
  settings.endpoint = endpoint_of(profile);
  settings.addressing_style = profile["s3.addressing_style"];
  settings.certificates = first_given({variable("AWS_CA_BUNDLE"), profile["ca_bundle"]});
  const std::string attempts = first_given({variable("AWS_MAX_ATTEMPTS"), profile["max_attempts"]});
  settings.attempts = std::clamp<std::uint64_t>(parse_count(attempts).value_or(Retries::usual_attempts), 1, 1000);
  find_keys(profile, settings);
  return settings;
}

}  // namespace cleave::core
