#include "api/inputs.h"

#include <algorithm>
#include <iterator>
#include <span>
#include <utility>

#include "api/file_options.h"
#include "base/text.h"

namespace cleave::core {

std::size_t Inputs::add(std::vector<std::string> operands, bool alike) {
  subjects_.push_back(Subject::of(context_, subjects_.empty() ? arguments_ : Arguments{}, std::move(operands)));
  if (!subjects_.back().frame)
    subjects_.back().options = alike ? read_options(arguments_) : spelled_alike(read_options(arguments_));
  return subjects_.size() - 1;
}

void Inputs::run_job(std::string_view verb, const std::function<void(Job&)>& body) const {
  std::vector<FrameHandle> frames;
  for (const Subject& subject : subjects_) {
    if (subject.frame) frames.push_back(*subject.frame);
  }
  core::run_job(context_.node(), context_.observer, cat(verb, " ", subjects_.front().name()), frames, body);
}

Source Inputs::open(Job& job, std::size_t number) const {
  const auto is_frame = [](const Subject& subject) { return subject.frame.has_value(); };
  return {job, subjects_[number],
          static_cast<std::size_t>(std::ranges::count_if(std::span(subjects_).first(number), is_frame))};
}

std::vector<Source> Inputs::open_all(Job& job) {
  std::vector<Source> sources;
  paths_.clear();
  for (std::size_t number = 0; number < subjects_.size(); ++number)
    std::ranges::move(sources.emplace_back(open(job, number)).paths(), std::back_inserter(paths_));
  return sources;
}

}  // namespace cleave::core
