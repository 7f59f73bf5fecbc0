#include "io/formats/file_tree/together.h"

#include <map>
#include <set>

#include "base/text.h"

namespace cleave::core {
namespace {

/// Words in the names of folders that say what kind of file they hold, and not whose or of which class.
constexpr std::string_view sample_words =
    " image img jpeg jpg png jpegimage photo picture frame rgb audio wav clip video input ";
constexpr std::string_view annotation_words =
    " label lbl mask annotation ann annot gt ground truth groundtruth target seg segmentation segmentationclass"
    " segmentationobject trimap depth xml txt text caption transcript ";

constexpr std::pair<std::string_view, std::string_view> media[] = {
    {"image", " jpg jpeg jfif png webp bmp gif tif tiff heic avif ppm pgm dcm nii svg "},
    {"video", " mp4 avi mov mkv webm "},
    {"sound", " wav flac mp3 ogg opus m4a aiff "}};

/// An index into `media`, or its size for any other extension.
std::size_t medium_of(std::string_view extension) {
  const std::string plain = lower(extension);
  return std::ranges::find_if(media, [&](const auto& each) { return has_word(each.second, plain); }) - media;
}

/// The stem of 1.jpg.json and of 1.nii.gz is 1.
std::string_view stem_of_sample(const ListedFile& file) {
  const ListedFile inner{file.stem()};
  const std::string_view extension = inner.extension();
  const bool may_be_medium = !extension.empty() && extension.size() <= 4 && extension.front() > '9';
  return may_be_medium && medium_of(extension) < std::size(media) ? inner.stem() : inner.path;
}

/// What the name of a folder tells.
struct Place {
  explicit Place(std::string_view folder) : rest(folder.empty() ? "/" : "") {
    for (const std::string& step : split_at(folder, '/')) {
      for (std::size_t begin = 0, end = 0; begin < step.size(); begin = end + 1) {
        end = std::min(step.find_first_of("_- .", begin), step.size());
        add_word(step.substr(begin, end - begin));
      }
    }
  }

  void add_word(const std::string& word) {
    if (add_known_word(word)) return;
    // As in imagesTr and labelsTr.
    const std::size_t capital = word.find_first_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ", 1);
    const bool has_known_start = capital != std::string::npos && add_known_word(word.substr(0, capital));
    rest += word.substr(has_known_start ? capital : 0) + "/";
  }

  bool add_known_word(const std::string& word) {
    std::string singular = lower(word);
    if (singular.ends_with('s') && !singular.ends_with("ss")) singular.pop_back();
    if (!has_word(annotation_words, singular)) return has_word(sample_words, singular);
    annotation += singular;
    return true;
  }

  /// Without the words that name a kind of file. It is the same for sister folders.
  std::string rest;
  std::string annotation;
};

struct Member {
  ListedFile file;
  const Place* place;
  /// An index into `media`, or its size for any other file.
  std::size_t medium;

  /// One sample has one file of each kind.
  std::string kind() const {
    if (!place->annotation.empty()) return place->annotation;
    return medium < std::size(media) ? std::string(media[medium].first) : lower(file.extension());
  }
  /// The least gives the row its columns.
  auto rank() const { return std::tuple(!place->annotation.empty(), medium, file.path); }
};

/// The kinds of file in some sister folders.
struct Census {
  /// A few strays do not count.
  bool is_usual(const std::string& kind) const {
    const auto found = files_of_kind.find(kind);
    return found != files_of_kind.end() && 10 * found->second >= files;
  }

  std::map<std::string, std::uint64_t> files_of_kind{};
  std::uint64_t files = 0;
};

class Pairing {
 public:
  explicit Pairing(std::span<const ListedFile> all) {
    for (const ListedFile& file : all) {
      const Member member = member_of(file);
      Census& census = censuses_[member.place->rest];
      ++census.files_of_kind[member.kind()];
      ++census.files;
    }
  }

  /// Takes the files of one stem, and appends their rows.
  void add(std::span<const ListedFile> files, FileRows& rows) {
    members_.clear();
    for (const ListedFile& file : files) members_.push_back(member_of(file));
    const bool is_one_sample = !repeats_among_places();
    std::ranges::sort(members_, {}, [&](const Member& member) {
      return std::pair(is_one_sample ? std::string_view() : member.place->rest, member.rank());
    });
    for (std::size_t begin = 0, end = 0; begin < members_.size(); begin = end) {
      while (end < members_.size() && (is_one_sample || members_[end].place->rest == members_[begin].place->rest))
        ++end;
      add_row(std::span(members_).subspan(begin, end - begin), rows);
      if (begin == 0 && !is_one_sample) repeats_.add(cat(members_[begin].file.path, " and ", members_[end].file.path));
    }
  }

  void tell(Remarks& remarks) const {
    if (across_folders_.count > 0)
      remarks.notes.push_back(across_folders_.text("row", " with files in several folders"));
    if (alone_.count > 0) remarks.warnings.push_back(alone_.text("row", " without a partner"));
    if (repeats_.count == 0) return;
    remarks.warnings.push_back(cat(repeats_.text("stem", " repeated among folders that look like classes"),
                                   "; these are separate rows, which ", option("group", "stem"), " keeps in one part"));
  }

 private:
  Member member_of(const ListedFile& file) {
    const bool is_packed = file.extension() == "gz";
    const std::size_t medium = medium_of(is_packed ? ListedFile{file.stem()}.extension() : file.extension());
    return {file, &places_.try_emplace(file.folder(), file.folder()).first->second, medium};
  }

  /// Whether a member's kind is at home in the place of another that is no sister. cat/1.jpg and dog/1.txt are then two
  /// samples, since dog/ has images of its own.
  bool repeats_among_places() const {
    std::map<std::string, std::string_view> place_of_kind;
    for (const Member& member : members_) {
      if (place_of_kind.try_emplace(member.kind(), member.place->rest).first->second != member.place->rest) return true;
    }
    return std::ranges::any_of(members_, [&](const Member& member) {
      const Census& census = censuses_.at(member.place->rest);
      return std::ranges::any_of(place_of_kind, [&](const auto& other) {
        return other.second != member.place->rest && census.is_usual(other.first);
      });
    });
  }

  void add_row(std::span<const Member> row, FileRows& rows) {
    for (const Member& member : row) rows.files.push_back(member.file);
    rows.starts.push_back(static_cast<std::uint32_t>(rows.files.size()));
    if (row.size() == 1) alone_.add(row.front().file.path);
    const auto other =
        std::ranges::find_if(row, [&](const Member& member) { return member.place != row.front().place; });
    if (other != row.end()) across_folders_.add(cat(row.front().file.path, " with ", other->file.path));
  }

  std::map<std::string_view, Place> places_;
  /// By Place::rest.
  std::map<std::string_view, Census> censuses_;
  std::vector<Member> members_;
  Cases alone_;
  Cases across_folders_;
  Cases repeats_;
};

/// `spare` is reused for the files.
FileRows in_order_of_paths(const FileRows& rows, Array<ListedFile> spare) {
  Array<std::uint32_t> order = first_numbers(rows.size());
  std::ranges::sort(order, {}, [&](std::uint32_t row) { return rows.of(row).front().path; });
  FileRows sorted{std::move(spare), {1, 0}};
  sorted.files.clear();
  for (const std::uint32_t row : order) {
    sorted.files.append(rows.of(row));
    sorted.starts.push_back(static_cast<std::uint32_t>(sorted.files.size()));
  }
  return sorted;
}

}  // namespace

FileRows row_for_each_file(Array<ListedFile> files) {
  Array<std::uint32_t> starts = first_numbers(files.size() + 1);
  return {std::move(files), std::move(starts)};
}

FileRows row_for_each_stem(Array<ListedFile> files, Remarks& remarks) {
  std::ranges::sort(files, {}, stem_of_sample);
  FileRows rows{{}, {1, 0}};
  rows.files.reserve(files.size());
  Pairing pairing(files);
  for (std::size_t begin = 0, end = 0; begin < files.size(); begin = end) {
    while (end < files.size() && stem_of_sample(files[end]) == stem_of_sample(files[begin])) ++end;
    pairing.add({&files[begin], end - begin}, rows);
  }
  pairing.tell(remarks);
  return in_order_of_paths(rows, std::move(files));
}

}  // namespace cleave::core
