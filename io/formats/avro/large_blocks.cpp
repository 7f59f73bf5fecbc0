#include "io/formats/avro/large_blocks.h"

#include "base/text.h"
#include "io/formats/avro/limits.h"
#include "io/formats/avro/record_reader.h"
#include "mrtask/runtime/task.h"

namespace cleave::core::avro {
namespace {

constexpr std::uint64_t large_block = std::uint64_t{32} << 20;
/// With a small `--chunk-size`, the blocks of most writers are still read whole.
constexpr std::uint64_t usual_block = std::uint64_t{64} << 10;

/// The unpacked records of one block, of any codec.
class BlockRecords final : public Stream {
 public:
  BlockRecords(const InputBytes& input, const BlockPlace& place, Codec codec)
      : input_(input), at_(place.content), end_(place.content + place.bytes) {
    if (codec == Codec::null || place.bytes == 0) return;
    if (place.bytes > largest_packed_block) {
      throw Damage{
          cat("it is compressed and has ", size_text(place.bytes), "; the limit is ", size_text(largest_packed_block))};
    }
    input.append(place.content, place.bytes, packed_);
    unpacked_ = unpack_block(codec, view_of(packed_));
  }

  std::size_t read(std::span<char> into) override {
    if (unpacked_) return unpacked_->read(into);
    const std::size_t count = std::min<std::uint64_t>(into.size(), end_ - at_);
    if (count > 0) input_.read(std::exchange(at_, at_ + count), into.first(count));
    return count;
  }

 private:
  const InputBytes& input_;
  std::uint64_t at_;
  std::uint64_t end_;
  Array<char> packed_;
  std::unique_ptr<Stream> unpacked_;
};

struct CutBlocks {
  static constexpr std::string_view name = "io.avro_cut_blocks";

  struct Item {
    std::uint32_t file = 0;
    std::uint32_t number = 0;
    BlockPlace place;
  };

  Table table;
  std::vector<Item> items;
  std::uint64_t run_size = 0;

  std::vector<RowGroup> map(Work& work, std::size_t item, const Block& /*inputs*/) const {
    const InputBytes input(work, table.files[items[item].file].input);
    try {
      return cut(work, input, items[item]);
    } catch (const Damage& damage) {
      fail_at(input, block_fault(items[item].place.start, damage));
    }
  }

  std::vector<RowGroup> cut(Work& work, const InputBytes& input, const Item& item) const {
    const FileNotes notes = FileNotes::of(table.files[item.file].reader_notes);
    const AvroSchema schema(schema_of(table, notes));
    if (schema.root().least_bytes == 0) RecordReader::check_count(schema, item.place.rows, 0);
    RecordReader reader(schema, {}, 0, 0);
    BlockRecords records(input, item.place, notes.codec);
    std::vector<RowGroup> runs;
    Array<char> held(0);
    std::uint64_t rows = 0;
    for (bool has_ended = false; !has_ended;) {
      work.throw_if_cancelled();
      // A record that is longer than a run is tried again with twice the bytes.
      const std::uint64_t more = std::max<std::uint64_t>(run_size, held.size());
      has_ended = append_unpacked(records, more, more, held);
      const auto [count, size] = reader.count_whole_records(view_of(held), item.place.rows - rows);
      rows += count;
      if (rows == item.place.rows && size < held.size()) fail_surplus(rows);
      if (held.size() - size > longest_record)
        throw Damage{cat("a record has more than ", size_text(longest_record), ", which is the limit")};
      if (count == 0) continue;
      runs.push_back({item.number, count, size});
      if (notes.codec != Codec::null) {
        const std::uint64_t offset = work.spill()->append({held.data(), size});
        runs.back().stored = Spill::Stored{{offset}, {static_cast<std::uint32_t>(size)}};
      }
      if (table.options.enough_lines > 0 && rows > table.options.enough_lines) return runs;
      std::memmove(held.data(), held.data() + size, held.size() - size);
      held.resize(held.size() - size);
    }
    if (rows < item.place.rows) fail_cut_short();
    return runs;
  }
};

}  // namespace

void survey_blocks(const InputBytes& input, const ReadOptions& options, FileNotes& notes) {
  const std::uint64_t most =
      options.chunk_size > 0 ? std::clamp(options.chunk_size, usual_block, large_block) : large_block;
  std::uint64_t start = notes.header_bytes;
  if (start == input.size()) return;
  try {
    const BlockPlace first = find_block(input, start, notes);
    notes.block_bytes = notes.unpacked_bytes = first.bytes;
    if (notes.codec != Codec::null && first.bytes <= most) {
      Array<char> unpacked;
      BlockRecords records(input, first, notes.codec);
      append_unpacked(records, 4 * first.bytes, most + 1, unpacked);
      notes.unpacked_bytes = unpacked.size();
    }
    for (; notes.unpacked_bytes > most && start < input.size(); start = notes.large_blocks.back().end())
      notes.large_blocks.push_back(find_block(input, start, notes));
  } catch (const Damage& damage) {
    fail_at(input, block_fault(start, damage));
  }
}

void cut_large_blocks(Job& job, Table& table, std::uint64_t run_size) {
  std::vector<CutBlocks::Item> items;
  std::uint64_t rows = 0;
  bool spills = false;
  for (std::uint32_t file = 0; file < table.files.size(); ++file) {
    table.files[file].groups.clear();
    const FileNotes notes = FileNotes::of(table.files[file].reader_notes);
    for (std::uint32_t number = 0; number < notes.large_blocks.size(); ++number) {
      if (table.options.enough_lines > 0 && rows > table.options.enough_lines) break;
      items.push_back({file, number, notes.large_blocks[number]});
      rows += items.back().place.rows;
      spills = spills || notes.codec != Codec::null;
    }
  }
  if (items.empty()) return;
  if (spills) table.nodes.resize(1);
  const auto runs = run(job, CutBlocks{table, items, run_size}, spread(items.size(), table.nodes));
  for (std::size_t i = 0; i < items.size(); ++i)
    std::ranges::copy(runs[i], std::back_inserter(table.files[items[i].file].groups));
}

UnpackedPiece read_run(const Work& work, const TableFile& file, const FileNotes& notes, const Piece& piece) {
  const RowGroup& run = file.groups[piece.begin];
  const BlockPlace& place = notes.large_blocks[run.number];
  UnpackedPiece out;
  out.report = {.begin = piece.begin, .end = piece.end};
  out.runs.push_back({place.start, run.rows.value(), out.bytes.size(), run.bytes});
  if (run.stored) {
    work.spill()->read(run.stored->starts.front(), {out.bytes.extend(run.bytes), run.bytes});
    return out;
  }
  std::uint64_t offset = place.content;
  for (std::size_t earlier = piece.begin; earlier > 0 && file.groups[earlier - 1].number == run.number; --earlier)
    offset += file.groups[earlier - 1].bytes;
  InputBytes(work, file.input).append(offset, run.bytes, out.bytes);
  return out;
}

}  // namespace cleave::core::avro
