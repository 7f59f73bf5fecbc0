#include "io/image/image_columns.h"

#include <algorithm>
#include <set>

#include "base/hash.h"
#include "base/module.h"
#include "base/text.h"
#include "frame/arrow/export.h"
#include "frame/chunk.h"
#include "frame/value_text.h"
#include "io/image/image_module.h"

namespace cleave::core {
namespace {

using namespace std::string_view_literals;

/// Hashed cells are never stored beyond a job, so their layout may change.
constexpr std::string_view cell_mark = "\x89hashed\x1A\xD3\x5C\x07\xE1\x9B\x42\xF6\x68";
constexpr std::size_t cell_size = cell_mark.size() + sizeof(ImageHash);

struct ImageFormat {
  std::string_view name;
  std::string_view signature;
  std::size_t offset = 0;
  /// Null for those that are only recognised, so that they are not taken for text.
  Thumbnail::Levels (ImageModule::*read)(std::string_view) const = nullptr;
};

constexpr ImageFormat image_formats[] = {{"JPEG", "\xFF\xD8\xFF", 0, &ImageModule::read_jpeg},
                                         {"PNG", "\x89PNG\r\n", 0, &ImageModule::read_png},
                                         {"WebP", "WEBPVP8", 8, &ImageModule::read_webp},
                                         {"GIF", "GIF87a"},
                                         {"GIF", "GIF89a"},
                                         {"TIFF", "II*\0"sv},
                                         {"TIFF", "MM\0*"sv},
                                         {"AVIF", "ftypavif", 4},
                                         {"HEIF", "ftyphei", 4},
                                         {"JPEG 2000", "jP  \r\n", 4},
                                         {"JPEG XL", "JXL \r\n", 4},
                                         {"DICOM", "DICM\x02\0"sv, 128}};
constexpr ImageFormat bitmap{"BMP", "\0\0\0\0"sv, 6};

const ImageFormat* format_of_image(std::string_view bytes) {
  const auto matches = [&](const ImageFormat& format) {
    return format.offset < bytes.size() && bytes.substr(format.offset).starts_with(format.signature);
  };
  if (bytes.starts_with("BM") && matches(bitmap)) return &bitmap;
  const auto* found = std::ranges::find_if(image_formats, matches);
  return found == std::end(image_formats) ? nullptr : found;
}

bool is_hashed(std::string_view cell) { return cell.size() >= cell_size && cell.starts_with(cell_mark); }

bool has_bytes(const ArrowType& type) {
  return type.shape.kind == ArrowShape::bytes || type.shape.kind == ArrowShape::view;
}

struct StoredImage {
  /// Nothing if a struct has only a path.
  std::optional<std::string_view> bytes{};
  std::string_view path{};
};

StoredImage image_in_struct(const ArrowType& type, std::string_view value) {
  StoredImage image;
  const char* at = value.data() + 1;
  for (const ArrowType& member : type.children) {
    if (*at != 0 && has_bytes(member.value_type())) {
      const std::string_view content(at + 5, load_unaligned<std::uint32_t>(at + 1));
      if (member.name == "bytes") image.bytes = content;
      if (member.name == "path") image.path = content;
    }
    at = skip_opaque(member.value_type(), at);
  }
  return image;
}

/// Returns what is wrong with the image, if anything.
std::string hash_image(const StoredImage& image, ImageHash& hash) {
  hash = {ImageHash::bad, wide_hash_bytes(image.bytes.value_or(image.path))};
  if (!image.bytes) return "has only a path, and not the image's bytes";
  const ImageFormat* format = format_of_image(*image.bytes);
  if (format == nullptr) return image.bytes->empty() ? "is empty" : "is no JPEG, PNG or WebP image";
  if (format->read == nullptr) return cat("is ", format->name, ", and not JPEG, PNG or WebP");
  const ImageModule& module = ImageModule::get();
  try {
    const auto bits = perceptual_hash((module.*format->read)(*image.bytes));
    hash.kind = bits ? ImageHash::perceptual : ImageHash::flat;
    hash.bits = bits.value_or(PerceptualHash{});
    return {};
  } catch (const Error& error) {
    return error.what();
  }
}

/// Words the rows of a piece. It reads their names only if one is asked for.
class RowNames {
 public:
  RowNames(const Work& work, const Table& table, const Piece& piece) : work_(work), table_(table), piece_(piece) {}

  std::string of(std::size_t row) {
    const std::string file = printable(table_.files[piece_.file].input.name);
    const auto column = match_column(table_.names(), table_.format->name_column);
    if (table_.format->name_column.empty() || !column) return cat("in ", file);
    const ColumnRead read{.column = *column, .as_spelled = true};
    if (chunk_.empty()) {
      chunk_ = read_columns(work_, table_, piece_, {&read, 1}).chunks.at(0);
      names_ = decode(chunk_);
    }
    return cat("'", printable(text_of(field_of(table_, read).type, names_, row)), "' in ", file);
  }

 private:
  const Work& work_;
  const Table& table_;
  const Piece& piece_;
  Buffer chunk_;
  Values names_;
};

}  // namespace

const ImageModule& ImageModule::get() {
  static const auto* const module = static_cast<const ImageModule*>(load_module("image"));
  if (module == nullptr) fail("this build of cleave lacks its module for images");
  return *module;
}

std::vector<std::uint32_t> image_columns_among(std::span<const std::string> names,
                                               std::span<const std::string> arguments) {
  std::set<std::uint32_t> columns;
  for (const std::string& argument : arguments) {
    for (const std::string& name : match_column(names, argument) ? std::vector{argument} : split_at(argument, ',')) {
      if (const auto column = match_column(names, name)) columns.insert(*column);
    }
  }
  return {columns.begin(), columns.end()};
}

bool may_hold_images(const Field& field) {
  if (field.type.kind != Type::opaque) return field.type.kind == Type::binary;
  const ArrowType type = ArrowType::of(field);
  return type.shape.kind == ArrowShape::record && std::ranges::any_of(type.children, [](const ArrowType& member) {
           return member.name == "bytes" && has_bytes(member.value_type());
         });
}

bool shows_images(const Field& field, const Buffer& chunk) {
  if (field.type.kind == Type::opaque) return true;
  return std::ranges::any_of(decode(chunk).texts,
                             [](std::string_view cell) { return is_hashed(cell) || format_of_image(cell) != nullptr; });
}

Buffer hash_images(const Work& work, const Field& field, const Buffer& chunk,
                   const std::function<std::string(std::size_t row)>& name_of) {
  const auto type = field.type.kind == Type::opaque ? std::optional(ArrowType::of(field)) : std::nullopt;
  Values values = decode(chunk);
  Array<char> cells(0);
  Array<std::size_t> ends;
  for (std::size_t row = 0; row < values.size(); ++row) {
    work.throw_if_cancelled();
    const std::string_view value = values.texts[row];
    if (values.is_null(row) || is_hashed(value)) {
      cells.append(value);
    } else {
      const StoredImage image = type ? image_in_struct(*type, value) : StoredImage{value};
      ImageHash hash;
      const std::string problem = hash_image(image, hash);
      cells.append(cell_mark);
      std::memcpy(cells.extend(sizeof hash), &hash, sizeof hash);
      if (hash.kind == ImageHash::bad) {
        const std::string name = cat(image.path.empty() ? "" : quote(image.path), " ", name_of ? name_of(row) : "");
        cells.append(cat(trim(name), '\0', problem));
      }
    }
    ends.push_back(cells.size());
  }
  for (std::size_t row = 0, begin = 0; row < ends.size(); begin = ends[row++])
    values.texts[row] = {&cells[begin], ends[row] - begin};
  return encode(values);
}

void hash_image_columns(const Work& work, const Table& table, const Piece& piece, std::span<const ColumnRead> reads,
                        ParsedPiece& parsed) {
  if (parsed.report.fault || parsed.report.rows == 0) return;
  RowNames names(work, table, piece);
  std::map<std::uint32_t, Buffer> hashed;
  for (std::size_t i = 0, kept = 0; i < reads.size(); kept += reads[i++].kept ? 1 : 0) {
    if (!reads[i].hashes_images || !reads[i].kept) continue;
    const Field field = field_of(table, {.column = reads[i].column});
    Buffer& chunk = parsed.chunks[kept];
    if (!may_hold_images(field) || !(reads[i].evidence.has(Evidence::image) || shows_images(field, chunk))) continue;
    // A column may be read twice, as values and as it is spelled.
    Buffer& cells = hashed[reads[i].column];
    if (cells.empty()) cells = hash_images(work, field, chunk, [&](std::size_t row) { return names.of(row); });
    chunk = cells;
    parsed.report.evidence[i].seen |= Evidence::image;
  }
}

ImageHash hash_in_cell(std::string_view hashed_cell) {
  CLEAVE_ASSERT(is_hashed(hashed_cell));
  return load_unaligned<ImageHash>(&hashed_cell[cell_mark.size()]);
}

ImageProblem problem_in_cell(std::string_view hashed_cell) {
  const std::string_view both = hashed_cell.substr(cell_size);
  const std::size_t cut = std::min(both.find('\0'), both.size());
  return {std::string(both.substr(0, cut)), std::string(both.substr(std::min(cut + 1, both.size())))};
}

}  // namespace cleave::core
