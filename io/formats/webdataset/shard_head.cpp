// A tar archive has no index, so opening a shard walks its headers and skips what lies between them.

#include <algorithm>
#include <unordered_map>

#include "base/hash.h"
#include "base/radix_sort.h"
#include "base/text.h"
#include "io/formats/webdataset/webdataset.h"

namespace cleave::core {
namespace {

/// What the members of one extension hold. Where shards disagree, the later kind holds both. A label is a short text,
/// whose type follows from all cells of its column, as in a text file.
enum class Content : std::uint8_t { label, text, binary };

constexpr std::string_view json_extensions = " json jsn ";
constexpr std::string_view text_extensions = " txt text transcript caption jsonl xml html md csv tsv yaml yml ";
constexpr std::string_view binary_extensions =
    " jpg jpeg png webp gif bmp tif tiff ppm pgm pbm wav flac mp3 ogg opus mp4 mkv avi npy npz pth pt pkl pickle pyd "
    "ten "
    "tb mp msg cbor bin gz ";
constexpr std::uint64_t longest_label = tar_block;

/// Of an extension such as `seg.png`, the last part counts.
bool has_extension_in(std::string_view extensions, std::string_view column) {
  return has_word(extensions, column.substr(column.rfind('.') + 1));
}

/// Nothing for an extension that does not tell.
std::optional<Content> content_by_name(std::string_view column) {
  if (has_extension_in(json_extensions, column) || has_extension_in(text_extensions, column)) return Content::text;
  if (has_extension_in(binary_extensions, column)) return Content::binary;
  return std::nullopt;
}

bool is_plain_text(std::string_view bytes) {
  const auto is_control = [](char byte) { return (byte & 0xE0) == 0 && byte != '\n' && byte != '\r' && byte != '\t'; };
  return std::ranges::none_of(bytes, is_control) && is_utf8(bytes);
}

/// Columns in the order in which they first appear.
class Columns {
 public:
  struct Column {
    std::string name;
    Content content = Content::label;
    bool is_told_by_name = false;
    /// The last sample that had it, from 1.
    std::uint64_t last_sample = 0;
  };

  Column& find(const std::string& name) {
    // Samples mostly have the same members in the same order, which spares the lookup.
    last_ = last_ + 1 < all_.size() ? last_ + 1 : 0;
    if (last_ < all_.size() && all_[last_].name == name) return all_[last_];
    const auto [place, is_new] = places_.try_emplace(name, all_.size());
    if (is_new) {
      const auto content = content_by_name(name);
      all_.push_back({name, content.value_or(Content::label), content.has_value()});
    }
    last_ = place->second;
    return all_[last_];
  }
  std::size_t size() const { return all_.size(); }

  /// A table's schema covers its first columns, so the labels come last.
  void describe(FileHead& head) const {
    head.schema = {{std::string(key_column), {Type::text}}};
    for (const Column& column : all_) {
      if (column.content != Content::label)
        head.schema.push_back({column.name, {column.content == Content::text ? Type::text : Type::binary}});
    }
    head.names = names_of(head.schema);
    for (const Column& column : all_) {
      if (column.content == Content::label) head.names.push_back(column.name);
    }
  }

 private:
  std::vector<Column> all_;
  std::unordered_map<std::string, std::size_t> places_;
  std::size_t last_ = 0;
};

/// Reads little after a large member, and more and more while members are small.
class Window {
 public:
  explicit Window(const InputBytes& bytes)
      : bytes_(bytes), is_distant_(!bytes.input().is_spooled && file_system_of(bytes.input().path).has_latency()) {}

  std::string_view read(std::uint64_t offset, std::size_t count) {
    constexpr std::size_t smallest = std::size_t{4} << 10;
    constexpr std::size_t largest = std::size_t{256} << 10;
    constexpr std::size_t distant = std::size_t{8} << 20;
    // Copying this much takes about as long as a system call.
    constexpr std::size_t short_step = std::size_t{8} << 10;
    if (offset > last_offset_ + short_step) run_begin_ = offset;
    last_offset_ = offset;
    if (offset < begin_ || offset + count > begin_ + held_.size()) {
      const std::size_t wanted =
          is_distant_ ? distant : std::clamp<std::size_t>(offset - run_begin_, smallest, largest);
      held_.clear();
      bytes_.append(offset, std::max(wanted, count), held_);
      begin_ = offset;
    }
    return view_of(held_).substr(offset - begin_, count);
  }

 private:
  const InputBytes& bytes_;
  bool is_distant_;
  Array<char> held_;
  std::uint64_t begin_ = 0;
  std::uint64_t last_offset_ = 0;
  /// Where the reads that followed each other closely began.
  std::uint64_t run_begin_ = 0;
};

/// Members of one kind, with the first as an example.
struct Mentions {
  void add(std::string_view name) {
    if (count++ == 0) first = name;
  }
  std::string text(std::string_view noun) const {
    return cat(count_of(count, noun), count == 1 ? " (" : " (such as ", quote(first), ")");
  }

  std::uint64_t count = 0;
  std::string first;
};

class ShardWalker {
 public:
  ShardWalker(const InputBytes& bytes, const ReadOptions& options)
      : bytes_(bytes),
        options_(options),
        window_(bytes),
        group_size_(options.chunk_size > 0 ? options.chunk_size : Input::spool_block),
        may_be_other_archive_(!options.format) {}

  FileHead walk() && {
    const auto source = [this](std::uint64_t offset, std::size_t count) { return window_.read(offset, count); };
    TarReader reader = TarReader::of_archive(source, bytes_.size(), bytes_.input().name);
    std::uint64_t end = bytes_.size();
    while (const TarMember* member = reader.next()) {
      const auto name = MemberName::of(*member);
      if (!name) {
        pass_over(*member);
        continue;
      }
      if (name->key != key_) {
        if (options_.enough_lines > 0 && samples_ > options_.enough_lines) {
          end = member->begin;
          break;
        }
        start_sample(*member, *name);
      }
      add_member(*member, *name);
    }
    check_sample_size(end);
    end_group(end);
    refuse_other_archives();
    head_.data_end = end;
    head_.format_notes = cat(bytes_.input().format->name, ":");
    columns_.describe(head_);
    add_remarks(reader.has_joined_archives());
    return std::move(head_);
  }

 private:
  std::string shard() const { return printable(bytes_.input().name); }

  void pass_over(const TarMember& member) {
    if (member.kind == TarMember::folder) return;
    (member.kind == TarMember::link ? links_ : strays_).add(member.name);
  }

  void start_sample(const TarMember& member, const MemberName& name) {
    check_sample_size(member.begin);
    // Groups end just after multiples of their size, so that a piece holds nearly whole blocks of the checksum.
    if (group_rows_ > 0 && member.begin / group_size_ > group_begin_ / group_size_) end_group(member.begin);
    do_keys_ascend_ &= key_ < name.key;
    key_ = name.key;
    key_hashes_.push_back(hash_bytes(key_));
    sample_begin_ = samples_++ == 0 ? 0 : member.begin;
    ++group_rows_;
    if (leads_outside(key_)) outside_.add(member.name);
  }

  void check_sample_size(std::uint64_t end) const {
    if (samples_ == 0 || end - sample_begin_ <= largest_sample) return;
    fail(shard(), ": the sample ", quote(key_), " takes ", size_text(end - sample_begin_), "; the limit is ",
         size_text(largest_sample));
  }

  void end_group(std::uint64_t end) {
    if (group_rows_ > 0) head_.groups.push_back({.rows = group_rows_, .bytes = end - group_begin_});
    group_begin_ = end;
    group_rows_ = 0;
  }

  void add_member(const TarMember& member, const MemberName& name) {
    ++members_;
    Columns::Column& column = columns_.find(column_of_extension(name.extension));
    if (columns_.size() >= most_columns)
      fail(shard(), " has more extensions than the limit of ", count_of(most_columns, "column"));
    if (std::exchange(column.last_sample, samples_) == samples_) {
      fail(shard(), " has the member ", quote(member.name), " twice in one sample, at byte ", with_commas(member.begin),
           "; neighbouring samples need different keys");
    }
    if (!column.is_told_by_name && column.content == Content::label && member.size > 0 &&
        (member.size > longest_label || !is_plain_text(window_.read(member.data, member.size))))
      column.content = Content::binary;
    if (!may_be_other_archive_ || !is_data_file(member.name)) return;
    // A member of JSON is a sample's usual metadata, though a table may have that extension too.
    may_be_other_archive_ = FileFormat::of_path(member.name) && !has_extension_in(json_extensions, column.name);
    tables_.add(member.name);
  }

  void refuse_other_archives() const {
    if (may_be_other_archive_ && tables_.count > 0) {
      fail(shard(), " is an archive of tables, such as ", quote(tables_.first),
           "; unpack it first or, if each file is ", "a sample of a WebDataset, add ",
           option("format", bytes_.input().format->name));
    }
    if (samples_ == 0 && strays_.count > 0)
      fail(shard(), " has no sample: no name is KEY.EXTENSION, as ", quote(strays_.first), " is not; unpack it first");
  }

  /// Whole samples may share a key. But if some also lack members, files were probably packed in no order.
  bool seems_scattered() {
    if (do_keys_ascend_ || members_ == samples_ * columns_.size()) return false;
    radix_sort(key_hashes_, std::identity());
    return std::ranges::adjacent_find(key_hashes_) != key_hashes_.end();
  }

  void add_remarks(bool has_joined_archives) {
    std::vector<std::string>& notes = head_.notes;
    const auto warn = [this](std::string text) { head_.warnings.emplace_back(0, std::move(text)); };
    if (strays_.count > 0) notes.push_back(cat("left out ", strays_.text("member"), " of no sample"));
    if (links_.count > 0) warn(cat("left out ", links_.text("link"), ", as readers of WebDataset do"));
    if (has_joined_archives)
      warn("members follow the end of the archive; they are read, though most programs stop there");
    if (outside_.count > 0) {
      warn(cat("the names of ", outside_.text("sample"),
               " lead out of their folder; cleave unpacks nothing, but parts keep those names"));
    }
    if (seems_scattered()) {
      warn(cat(
          "a key comes again after other keys, and starts another row; if those members belong together, pack them ",
          "in the order of their names, or add ", option("group", key_column)));
    }
  }

  const InputBytes& bytes_;
  const ReadOptions& options_;
  Window window_;
  std::uint64_t group_size_;
  /// All data files so far are named like tables.
  bool may_be_other_archive_;
  FileHead head_;
  Columns columns_;

  std::string key_;
  std::uint64_t samples_ = 0;
  std::uint64_t members_ = 0;
  std::uint64_t sample_begin_ = 0;
  std::uint64_t group_begin_ = 0;
  std::uint64_t group_rows_ = 0;
  Array<std::uint64_t> key_hashes_;
  bool do_keys_ascend_ = true;
  Mentions strays_;
  Mentions links_;
  Mentions outside_;
  Mentions tables_;
};

}  // namespace

FileHead read_shard_head(const InputBytes& bytes, const ReadOptions& options) {
  return ShardWalker(bytes, options).walk();
}

void join_shard_heads(Table& table, const std::vector<FileHead>& heads) {
  Columns columns;
  for (const FileHead& head : heads) {
    for (std::size_t field = 1; field < head.names.size(); ++field) {
      Content& content = columns.find(head.names[field]).content;
      if (field < head.schema.size() && head.schema[field].type.kind == Type::binary) content = Content::binary;
    }
  }
  if (columns.size() >= most_columns)
    fail("the shards have more extensions than the limit of ", count_of(most_columns, "column"));
  columns.describe(table.head);
  table.origins.assign(table.names().size(), ColumnOrigin::file);
}

}  // namespace cleave::core
