// Adds a format with no other change to the source: "TOY1", and then one column of 64-bit integers.

#include <doctest/doctest.h>

#include <algorithm>
#include <numeric>

#include "base/text.h"
#include "cleave/cleave.h"
#include "frame/chunk.h"
#include "io/output/writer.h"
#include "tests/support/frames.h"

namespace cleave::core {
namespace {

constexpr std::string_view magic = "TOY1";

class ToySink final : public Sink {
 public:
  ToySink(const Destination& destination, std::size_t files) : file_(destination, files) { file_.write(magic); }
  void append(const RowBatch& batch) override {
    const Values values = decode(batch.content.front());
    file_.write({reinterpret_cast<const char*>(values.integers.data()), 8 * values.size()});
  }
  Written finish() override { return file_.finish(); }

 private:
  OutputFile file_;
};

class ToyWriter final : public FormatWriter {
 public:
  explicit ToyWriter(std::size_t files) : files_(files) {}
  std::vector<RowBatch> pack(const Block& rows, std::span<const Selection> selections) const override {
    std::vector<RowBatch> batches;
    for (const Selection selection : selections) batches.push_back({{take(rows.front(), selection)}});
    return batches;
  }
  std::unique_ptr<Sink> open(const Destination& destination) const override {
    return std::make_unique<ToySink>(destination, files_);
  }

 private:
  std::size_t files_;
};

class ToyFormat final : public TableFormat {
 public:
  ToyFormat() : TableFormat({.name = "toy", .is_binary = true, .is_typed = true}) {}

  std::optional<Listing> files_of_table(Work&, const Input& folder, const ReadOptions&) const override {
    if (stat_file(folder.path + "/toy.index").kind != FileInfo::file) return std::nullopt;
    Listing listing;
    for (const std::string& file : split_at(read_file(folder.path + "/toy.index"), ' ')) {
      const std::string path = cat(folder.path, "/", file);
      listing.inputs.push_back({.path = path, .name = path, .stamp = stat_file(path).stamp});
    }
    return listing;
  }
  bool recognises(std::string_view start) const override { return start.starts_with(magic); }

  FileHead read_head(const InputBytes&, const ReadOptions&, const FileHead*) const override {
    return {.names = {"n"}, .data_begin = magic.size(), .schema = {{"n", {Type::integer}}}};
  }

  void cut_into_pieces(Job&, Table& table, std::uint64_t) const override {
    constexpr std::uint64_t size = 80;
    for (std::uint32_t index = 0; index < table.files.size(); ++index) {
      const TableFile& file = table.files[index];
      for (std::uint64_t begin = file.data_begin; begin < file.data_end; begin += size)
        table.pieces.push_back({index, begin, std::min(begin + size, file.data_end), true});
    }
  }

  ParsedPiece read_columns(const Work& work, const Table& table, const Piece& piece,
                           std::span<const ColumnRead> reads) const override {
    return read_typed_columns(table, piece, reads, [&](std::span<const std::uint32_t> columns, PieceReport& report) {
      report = {.begin = piece.begin, .end = piece.end, .rows = (piece.end - piece.begin) / 8};
      Values values{.integers = Array<std::int64_t>(report.rows)};
      InputBytes(work, table.files[piece.file].input)
          .read(piece.begin, {reinterpret_cast<char*>(values.integers.data()), 8 * report.rows});
      return Block(columns.size(), encode(values));
    });
  }

  std::unique_ptr<FormatWriter> make_writer(const WritePlan&, std::size_t files) const override {
    return std::make_unique<ToyWriter>(files);
  }
};

const ToyFormat toy;
const bool is_registered = register_format(toy);

std::string toy_file(std::int64_t first, std::size_t count) {
  std::vector<std::int64_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  return cat(magic, std::string_view(reinterpret_cast<const char*>(numbers.data()), 8 * count));
}

void put(const std::string& path, std::string_view bytes) { write_file({path, path, path + ".draft"}, bytes); }

}  // namespace

TEST_CASE("a toy format is recognised, split and written") {
  REQUIRE(is_registered);
  const ScratchFolder folder;
  put(folder.path + "/numbers", toy_file(0, 100));
  const Cluster cluster = Cluster::embedded();
  const Frame frame = load(cluster, folder.path + "/numbers");

  split(frame, Ratios{"0.75"}, InOrder{}, Option{"output", folder.path + "/out"}, Option{"to", "toy"});
  CHECK(read_file(folder.path + "/out/train.toy") == toy_file(0, 75));
  CHECK(read_file(folder.path + "/out/test.toy") == toy_file(75, 25));

  split(frame, Ratios{"0.75"}, Seed{3}, Option{"output", folder.path + "/toys"}, Option{"to", "toy"});
  split(frame, Ratios{"0.75"}, Seed{3}, Option{"output", folder.path + "/texts"});
  CHECK(lines_of(load(cluster, folder.path + "/toys/test.toy")) ==
        lines_of(load(cluster, folder.path + "/texts/test.csv")));
}

TEST_CASE("a format may say which files of a folder are its table") {
  const ScratchFolder folder;
  put(folder.path + "/a.toy", toy_file(0, 1));
  put(folder.path + "/b.toy", toy_file(1, 1));
  put(folder.path + "/c.toy", toy_file(2, 1));
  put(folder.path + "/toy.index", "a.toy c.toy");
  CHECK(lines_of(load(Cluster::embedded(), folder.path)) == std::vector<std::string>{"n", "0", "2"});
}

TEST_CASE("messages list the formats that are registered") {
  CHECK(error_of([] { FileFormat::named("tiy"); }).find("arrow or toy") != std::string::npos);
}

}  // namespace cleave::core
