#include "frame/bundles.h"

#include <numeric>

#include "base/key_table.h"
#include "base/serialize.h"
#include "frame/bundle_kernels.h"

namespace cleave::core {
namespace {

constexpr int bundle_bits = 2 * half_bits;
/// Each chunk that is unpacked gets the whole dictionary.
constexpr std::size_t most_shared_texts = 1024;
constexpr std::size_t most_shared_text_bytes = std::size_t{32} << 10;

bool has_only_nulls(const ChunkHeader& header) {
  return header.sparse && header.exceptions == 0 && header.has_nulls && header.common == header.null_code;
}

bool is_small_dictionary(std::span<const std::string> texts) {
  const auto add_size = [](std::size_t bytes, const std::string& text) { return bytes + text.size(); };
  return texts.size() <= most_shared_texts &&
         std::accumulate(texts.begin(), texts.end(), std::size_t{0}, add_size) <= most_shared_text_bytes;
}

/// Nothing where a bundle would not pay. A sparse column would lose its encoding in one.
std::optional<Bundling::Member> member_for(std::uint32_t column, const CodeSurvey& survey) {
  if (survey.verdict != CodeSurvey::Verdict::shareable || survey.sparse_excess > 0) return std::nullopt;
  const bool has_texts = survey.meaning == Meaning::dictionary;
  const std::uint64_t largest =
      has_texts ? survey.texts.size() - 1
                : static_cast<std::uint64_t>(survey.greatest) - static_cast<std::uint64_t>(survey.least);
  if (largest >= UINT32_MAX) return std::nullopt;
  KeyTable texts;
  for (const std::string& text : survey.texts) texts.intern(text);
  const std::uint64_t null_code = survey.has_nulls ? largest + 1 : 0;
  const ChunkHeader header{.meaning = survey.meaning,
                           .width = std::max<std::uint8_t>(8, width_for(std::max(largest, null_code))),
                           .exponent = survey.exponent,
                           .has_nulls = survey.has_nulls,
                           .texts = static_cast<std::uint32_t>(texts.size()),
                           .text_bytes = static_cast<std::uint32_t>(texts.bytes().size()),
                           .code_limit = code_limit_for(largest),
                           .base = static_cast<std::uint64_t>(survey.least),
                           .null_code = null_code};
  return Bundling::Member{.column = column,
                          .bits = static_cast<std::uint8_t>(std::bit_width(largest | null_code | 1)),
                          .pattern = (has_texts ? draft_dictionary(header, texts) : ChunkDraft(header)).finish()};
}

/// The widest go first, each to the fullest half of a word that has room for it. A half that is left over would take
/// more room than its columns, so they stay loose.
std::vector<std::vector<Bundling::Member>> fit_into_bundles(std::vector<Bundling::Member> members) {
  std::ranges::stable_sort(members, std::greater(), &Bundling::Member::bits);
  std::vector<std::vector<Bundling::Member>> bundles;
  std::array<std::vector<std::size_t>, half_bits + 1> halves_by_room;
  std::size_t halves = 0;
  for (Bundling::Member& member : members) {
    int room = member.bits;
    while (room < half_bits && halves_by_room[room].empty()) ++room;
    if (room == half_bits) halves_by_room[room].push_back(halves++);
    const std::size_t half = halves_by_room[room].back();
    halves_by_room[room].pop_back();
    halves_by_room[room - member.bits].push_back(half);
    member.lowest_bit = static_cast<std::uint8_t>((half % 2 + 1) * half_bits - room);
    bundles.resize((halves + 1) / 2);
    bundles[half / 2].push_back(std::move(member));
  }
  bundles.resize(halves / 2);
  return bundles;
}

/// For each code of a dictionary chunk, the pattern's code of the same text.
Array<std::uint32_t> shared_codes_of(const ChunkView& chunk, const ChunkView& pattern) {
  const ChunkHeader& header = chunk.header;
  const Array<std::uint32_t> candidates = first_numbers(pattern.header.texts);
  Array<std::uint32_t> codes(std::max<std::size_t>(header.texts - header.base, header.null_code + 1), 0);
  for (std::size_t text = header.base; text < header.texts; ++text) {
    codes[text - header.base] = *std::ranges::lower_bound(candidates, chunk.text(text), {},
                                                          [&](std::uint32_t own) { return pattern.text(own); });
  }
  if (header.has_nulls) codes[header.null_code] = static_cast<std::uint32_t>(pattern.header.null_code);
  return codes;
}

Buffer pack_bundle(std::span<const Bundling::Member> members, const Block& columns) {
  std::vector<DenseCodes> codes;
  std::vector<Array<std::uint32_t>> tables;
  std::vector<Array<std::uint8_t>> byte_tables;
  std::vector<FieldSource> sources;
  for (const Bundling::Member& member : members) {
    const ChunkView chunk(columns[member.column]);
    const ChunkView pattern(member.pattern);
    const ChunkHeader& header = chunk.header;
    const DenseCodes& own = codes.emplace_back(chunk);
    const std::uint64_t shift = header.base - pattern.header.base;
    FieldSource& source = sources.emplace_back(
        FieldSource{.codes = own.data(),
                    .recoding = {.old_width = own.width(),
                                 .shift = shift,
                                 .replaced = header.has_nulls ? header.null_code : 0,
                                 .replacement = header.has_nulls ? pattern.header.null_code : shift},
                    .lowest_bit = member.lowest_bit});
    if (!header.has_texts() || has_only_nulls(header)) continue;
    const Array<std::uint32_t>& table = tables.emplace_back(shared_codes_of(chunk, pattern));
    source.table = table.data();
    if (pattern.header.width > 8 || table.size() > 256) continue;
    std::ranges::copy(table, byte_tables.emplace_back(table.size()).begin());
    source.byte_table = byte_tables.back();
  }
  const auto rows = static_cast<std::uint32_t>(rows_of(columns[members.front().column]));
  ChunkDraft draft({.rows = rows, .width = bundle_bits});
  fill_bundle(sources, {reinterpret_cast<std::uint64_t*>(draft.codes()), rows});
  return std::move(draft).finish();
}

}  // namespace

CodeSurvey CodeSurvey::of(const Buffer& chunk) {
  const ChunkView view(chunk);
  const ChunkHeader& header = view.header;
  CodeSurvey survey{.meaning = header.meaning, .exponent = header.exponent, .has_nulls = header.has_nulls};
  survey.sparse_excess = header.sparse ? header.rows : -std::int64_t{header.rows};
  if (has_only_nulls(header)) return survey;
  survey.verdict = Verdict::unshareable;
  if (header.meaning == Meaning::plain || header.width > half_bits || header.texts > most_shared_texts ||
      header.text_bytes > most_shared_text_bytes)
    return survey;
  survey.verdict = Verdict::shareable;
  if (header.has_texts()) {
    for (std::size_t text = header.base; text < header.texts; ++text) survey.texts.emplace_back(view.text(text));
    std::ranges::sort(survey.texts);
    survey.texts.erase(std::ranges::unique(survey.texts).begin(), survey.texts.end());
  } else {
    survey.least = static_cast<std::int64_t>(header.base);
    survey.greatest = static_cast<std::int64_t>(header.base + view.code_bound());
  }
  return survey;
}

void CodeSurvey::add(const CodeSurvey& other) {
  const bool any_nulls = has_nulls || other.has_nulls;
  const std::int64_t excess = sparse_excess + other.sparse_excess;
  if (verdict == Verdict::only_nulls) {
    *this = other;
  } else if (verdict == Verdict::shareable && other.verdict != Verdict::only_nulls) {
    least = std::min(least, other.least);
    greatest = std::max(greatest, other.greatest);
    std::ranges::set_union(std::exchange(texts, {}), other.texts, std::back_inserter(texts));
    if (other.verdict == Verdict::unshareable || meaning != other.meaning || exponent != other.exponent ||
        !is_small_dictionary(texts))
      *this = {Verdict::unshareable};
  }
  has_nulls = any_nulls;
  sparse_excess = excess;
}

Bundling::Bundling(std::span<const CodeSurvey> columns) : columns_(static_cast<std::uint32_t>(columns.size())) {
  std::vector<Member> members;
  for (std::uint32_t column = 0; column < columns_; ++column) {
    if (auto member = member_for(column, columns[column])) members.push_back(std::move(*member));
  }
  bundles_ = fit_into_bundles(std::move(members));
  std::vector<bool> is_bundled(columns_);
  for (const std::vector<Member>& bundle : bundles_) {
    for (const Member& member : bundle) is_bundled[member.column] = true;
  }
  for (std::uint32_t column = 0; column < columns_; ++column) {
    if (!is_bundled[column]) loose_.push_back(column);
  }
}

Block Bundling::loose(const Block& columns) const {
  if (bundles_.empty()) return columns;
  CLEAVE_ASSERT(columns.size() == columns_);
  Block chunks;
  for (const std::uint32_t column : loose_) chunks.push_back(columns[column]);
  return chunks;
}

LateColumns Bundling::bundles(const Block& columns) const {
  return {bundles_.size(), [this, &columns](std::size_t index) { return pack_bundle(bundles_[index], columns); }};
}

void Bundling::unpack(std::size_t index, const Buffer& bundle, std::span<const std::uint32_t> rows,
                      std::span<Buffer> columns) const {
  const std::vector<Member>& members = bundles_[index - loose_.size()];
  const ChunkView words(bundle);
  CLEAVE_ASSERT(words.header.is_dense() && words.header.width == bundle_bits && words.header.base == 0);
  std::vector<ChunkDraft> drafts;
  std::vector<FieldTarget> targets;
  for (const Member& member : members) {
    ChunkView pattern(member.pattern);
    pattern.header.rows = static_cast<std::uint32_t>(rows.size());
    ChunkDraft& draft = drafts.emplace_back(pattern.header);
    std::copy(pattern.text_bytes, pattern.codes, draft.text_bytes());
    targets.push_back({draft.codes(), pattern.header.width, member.lowest_bit, member.bits});
  }
  empty_bundle(reinterpret_cast<const std::uint64_t*>(words.codes), rows, targets);
  for (std::size_t i = 0; i < members.size(); ++i) {
    Buffer& chunk = columns[members[i].column] = std::move(drafts[i]).finish();
    if (members[i].bits == 1 || !ChunkView(chunk).header.is_worth_its_texts(rows.size())) chunk = encode(decode(chunk));
  }
}

Block Bundling::unpack(Block chunks) const {
  if (bundles_.empty()) return chunks;
  const Array<std::uint32_t> rows = first_numbers(rows_of(chunks.back()));
  Block columns(columns_);
  for (std::size_t index = 0; index < chunks.size(); ++index) {
    if (is_bundle(index)) unpack(index, chunks[index], rows, columns);
    if (!is_bundle(index)) columns[loose_[index]] = std::move(chunks[index]);
  }
  return columns;
}

CLEAVE_SERIALIZE(CodeSurvey, verdict, meaning, exponent, has_nulls, least, greatest, texts, sparse_excess)

CLEAVE_SERIALIZE(Bundling, bundles_, loose_, columns_)

}  // namespace cleave::core
