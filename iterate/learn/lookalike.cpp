#include "iterate/learn/lookalike.h"

#include "base/key_table.h"
#include "base/random.h"
#include "base/text.h"
#include "frame/chunk.h"
#include "mrtask/runtime/task.h"
#include "split/frame_splitter.h"
#include "split/keys/key_text.h"
#include "split/keys/ordinals.h"
#include "split/keys/tally.h"
#include "split/methods/quotas.h"
#include "split/sizes.h"

namespace cleave::core {
namespace {

enum AudienceMembership : std::uint8_t { unknown, outsider, member };

/// Ids of text match as they are spelled. Others match by value, as 7 and 7.0 do.
Buffer id_texts(const DataType& id, const DataType& type, const Buffer& chunk) {
  return id.kind == Type::text ? as_texts(type, chunk) : as_comparable(type, chunk);
}

struct Matches {
  std::array<std::uint64_t, 3> people{};
  /// For each row of the audience, whether it has named anyone.
  std::vector<std::uint8_t> found{};
};

/// Stores each person's AudienceMembership.
struct Match {
  static constexpr std::string_view name = "lookalike.match";
  KeyFrame ids;
  Audience audience;
  SetId set = 0;

  struct Known {
    KeyTable keys;
    Array<std::uint32_t> key_of_row;
    Array<AudienceMembership> memberships;
  };
  std::vector<Known> known{};

  void setup(Work& /*work*/) {
    for (const auto& [column, chunks] : audience.ids) {
      Known& own = known.emplace_back();
      for (const Buffer& chunk : chunks) own.keys.intern(decode(chunk).texts, own.key_of_row.extend(rows_of(chunk)));
      own.memberships.resize(own.keys.size(), unknown);
      for (std::size_t row = 0; row < own.key_of_row.size(); ++row) {
        AudienceMembership& membership = own.memberships[own.key_of_row[row]];
        if (!own.keys.key(own.key_of_row[row]).empty())
          membership = std::max(membership, audience.is_member[row] != 0 ? member : outsider);
      }
    }
  }

  std::vector<Need> needs(std::size_t chunk) const { return ids.needs(chunk); }

  Matches map(Work& work, std::size_t chunk, const Block& inputs) const {
    Matches matches{{}, std::vector<std::uint8_t>(audience.is_member.size())};
    Array<std::uint32_t> memberships(rows_of(inputs.front()), unknown);
    for (std::size_t i = 0; i < known.size(); ++i) {
      const std::uint32_t column = audience.ids[i].first;
      const Buffer texts = id_texts(ids.field(column).type, ids.field(column).type, inputs[column]);
      Array<std::uint32_t> keys(memberships.size());
      known[i].keys.find(decode(texts).texts, keys.data());
      Array<std::uint8_t> met(known[i].keys.size(), 0);
      for (std::size_t row = 0; row < keys.size(); ++row) {
        if (keys[row] == KeyTable::absent || known[i].memberships[keys[row]] == unknown) continue;
        memberships[row] = std::max<std::uint32_t>(memberships[row], known[i].memberships[keys[row]]);
        met[keys[row]] = 1;
      }
      for (std::size_t row = 0; row < matches.found.size(); ++row) matches.found[row] |= met[known[i].key_of_row[row]];
    }
    for (const std::uint32_t membership : memberships) ++matches.people[membership];
    work.put(set, chunk, {encode_ids(memberships, member)}, Keep::while_room);
    return matches;
  }

  static void reduce(Matches& left, const Matches& right) {
    std::ranges::transform(left.people, right.people, left.people.begin(), std::plus());
    std::ranges::transform(left.found, right.found, left.found.begin(), std::bit_or());
  }
  void serialize(auto& archive) { archive(ids, audience, set); }
};

/// Stores two columns: each row's sign, and 0 or 1 for whether it is a training example or is left out.
struct Select {
  static constexpr std::string_view name = "lookalike.select";
  FrameInfo memberships;
  /// An unknown person serves as a negative example if the number drawn for the row is below this.
  std::uint64_t limit = 0;
  std::uint64_t key = 0;
  SetId signs_set = 0;
  SetId choices_set = 0;

  std::vector<Need> needs(std::size_t chunk) const { return {memberships.need(chunk)}; }
  std::uint64_t map(Work& work, std::size_t chunk, const Block& inputs) const {
    Array<std::uint32_t> left_out = decode_ids(inputs.front());
    Values signs;
    for (std::size_t row = 0; row < left_out.size(); ++row) {
      signs.integers.push_back(left_out[row] == member ? 1 : -1);
      left_out[row] = left_out[row] != unknown || draw(key, memberships.layout.starts[chunk] + row) < limit ? 0 : 1;
    }
    work.put(signs_set, chunk, {encode(signs)}, Keep::while_room);
    work.put(choices_set, chunk, {encode_ids(left_out, 1)}, Keep::while_room);
    return std::ranges::count(left_out, 0);
  }
  static void reduce(std::uint64_t& left, std::uint64_t right) { left += right; }
};

/// The members and the given others or, without any, a sample of everyone else.
FrameInfo select_examples(Job& job, const KeyFrame& features, const FrameInfo& memberships, const Matches& matches,
                          std::uint64_t seed) {
  const std::uint64_t wanted =
      matches.people[outsider] > 0 ? 0 : std::max<std::uint64_t>(10 * matches.people[member], 10'000);
  std::uint64_t limit = 0;
  if (wanted > 0)
    limit = wanted >= matches.people[unknown] ? UINT64_MAX : UINT64_MAX / matches.people[unknown] * wanted;
  const Select task{memberships, limit, mix(seed), job.new_set(), job.new_set()};
  const std::uint64_t rows = run(job, task, memberships.homes);
  const KeyFrame examples =
      side_by_side(job, {features, {memberships.beside(task.signs_set, {{"sign", {Type::integer}}}), {0}}});
  Plan plan = Plan::one_pass(
      Assignment::stored(features.numbers(task.choices_set), {rows, memberships.layout.rows() - rows}), {""});
  plan.passes.front().part_of_bucket.push_back(Pass::nowhere);
  return split_frame(job, RowSource::of_frame(examples.frame), plan).front();
}

/// A fifth of the examples are held out, with the same mix of signs as the rest.
std::vector<FrameInfo> split_by_sign(Job& job, const FrameInfo& examples, std::uint64_t seed) {
  const KeyIndex signs = KeyIndex::build(job, {examples, {1}});
  const Quotas quotas(signs.sizes, Sizes::test("0.2", std::nullopt).resolve(examples.layout.rows()), seed);
  return split_frame(job, RowSource::of_frame(examples), Plan::one_pass(quotas.assign(job, signs), {"train", "test"}));
}

/// Replaces each score by its rank from 0 to 1000: the thousandths of a seeded sample that score below it.
KeyFrame calibrate(Job& job, const KeyFrame& scores, std::uint64_t seed) {
  constexpr std::uint64_t most_sampled = 1'000'000;
  const std::uint64_t rows = scores.frame.layout.rows();
  const std::uint64_t sampled = std::min(rows, most_sampled);
  Plan plan = Plan::one_pass(Assignment::at_random(scores.frame.layout, {sampled, rows - sampled}, seed), {""});
  plan.passes.front().part_of_bucket.push_back(Pass::nowhere);
  const Tally sample =
      Tally::of_rows(job, scores.with(split_frame(job, RowSource::of_frame(scores.frame), plan).front()));
  std::vector<std::uint64_t> bounds;
  for (std::uint64_t score = 1; score <= 1000; ++score) {
    const std::uint64_t below_it = (score * (sampled - 1) + 999) / 1000;
    const std::size_t rank = sample.rank_reaching(below_it);
    bounds.push_back(rank == 0 ? 0 : sample.ordinal(rank - 1) + 1);
  }
  return scores.with(classify(job, scores, std::move(bounds), 0));
}

KeyFrame score_audience(Job& job, const KeyFrame& ids, const KeyFrame& features, const Audience& audience,
                        const Training& training, Json& report) {
  job.stage(cat("selecting ", audience.name));
  const FrameInfo memberships = ids.numbers(job.new_set());
  const Matches matches = run(job, Match{ids, audience, memberships.set}, memberships.homes);
  std::uint64_t not_found = 0;
  for (std::size_t row = 0; row < audience.is_member.size(); ++row)
    not_found += audience.is_member[row] != 0 && (matches.found.empty() || matches.found[row] == 0) ? 1 : 0;
  const std::uint64_t members = matches.people[member];
  if (members == 0)
    fail("the audience ", quote(audience.name), " matches no one: none of its ", count_of(not_found, "member"),
         " is among the people; check ", option("id"));
  if (members == memberships.layout.rows())
    fail("the audience ", quote(audience.name), " holds everyone, so there is no one to tell it from");

  const FrameInfo selected = select_examples(job, features, memberships, matches, training.seed);
  CLEAVE_ASSERT(selected.layout.rows() >= members);
  const std::uint64_t others = selected.layout.rows() - members;
  // A small class cannot spare test rows, and an AUC on them would mean little.
  const bool holds_out = std::min(members, others) >= 10;
  const std::vector<FrameInfo> parts = holds_out ? split_by_sign(job, selected, training.seed) : std::vector{selected};
  if (!holds_out)
    job.observer().warn(
        cat("the audience ", quote(audience.name), " has too few people to hold some out, so it gets no AUC"));
  const Weights weights = train_linear(job, {parts.front(), {0, 1}}, Loss::hinge, training,
                                       static_cast<double>(others) / static_cast<double>(members));

  report.push_back({{"name", audience.name},
                    {"members", members},
                    {"not_found", not_found},
                    {"non_members", others},
                    {"auc", holds_out ? Json(judge(job, {parts.back(), {0, 1}}, weights).auc) : Json()}});
  KeyFrame scores = calibrate(job, score_rows(job, features, weights), training.seed);
  scores.frame.schema.front().name = audience.name;
  return scores;
}

std::uint8_t names_member(const std::string& audience, std::string_view label) {
  const std::string word = lower(label);
  if (std::ranges::count(std::array{"1", "true", "yes"}, word) > 0) return 1;
  if (std::ranges::count(std::array{"0", "-1", "false", "no"}, word) > 0) return 0;
  fail("the audience ", quote(audience), " has the label ", quote(label),
       "; write 1 for a member, and 0 for someone who is none");
}

}  // namespace

Audience Audience::of(Job& job, std::string name, const FrameInfo& file, const Schema& id_columns) {
  Audience audience{std::move(name), {}, std::vector<std::uint8_t>(file.layout.rows(), 1)};
  const std::vector<std::string> names = names_of(file.schema);
  const auto texts_of = [&](std::uint32_t column, const DataType& wanted) {
    Block chunks;
    for (const Block& block : Gathered(job, {file, {column}}).blocks)
      chunks.push_back(id_texts(wanted, file.schema[column].type, block.front()));
    return chunks;
  };
  for (std::uint32_t id = 0; id < id_columns.size(); ++id) {
    if (const auto column = match_column(names, id_columns[id].name))
      audience.ids.emplace_back(id, texts_of(*column, id_columns[id].type));
  }
  if (audience.ids.empty())
    fail("the audience ", quote(audience.name), " has no column ", quote(join(names_of(id_columns), "' or '")),
         "; check its header, and ", option("id"));
  const auto label = match_column(names, "label");
  if (!label || match_column(names_of(id_columns), "label")) return audience;
  audience.is_member.clear();
  for (const Buffer& chunk : texts_of(*label, {Type::integer})) {
    for (const std::string_view text : decode(chunk).texts)
      audience.is_member.push_back(names_member(audience.name, text));
  }
  return audience;
}

Lookalikes find_lookalikes(Job& job, const KeyFrame& people_ids, const std::vector<Audience>& audiences,
                           const Training& training) {
  KeyFrame traits{people_ids.frame};
  for (std::uint32_t column = 0; column < traits.frame.schema.size(); ++column) {
    if (std::ranges::count(people_ids.columns, column) == 0) traits.columns.push_back(column);
  }
  const KeyFrame features = FeatureMap::fit(job, traits).encode(job, traits.frame);
  Json report = Json::array();
  std::vector<KeyFrame> columns{people_ids};
  for (const Audience& audience : audiences)
    columns.push_back(score_audience(job, people_ids, features, audience, training, report));
  return {side_by_side(job, columns).frame, std::move(report)};
}

}  // namespace cleave::core
