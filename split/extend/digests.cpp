#include "split/extend/digests.h"

#include <cereal/types/map.hpp>

#include "mrtask/runtime/task.h"

namespace cleave::core {
namespace {

struct DigestBuckets {
  static constexpr std::string_view name = "verify.digest_buckets";
  RowStream stream;
  RowFingerprinter printer;

  std::vector<Need> needs(std::size_t item) const { return stream.needs(item); }
  Digests map(Work& work, std::size_t item, Block inputs) const {
    const RowStream::Batch batch = stream.read(work, item, std::move(inputs));
    const Array<RowFingerprint> prints = printer.of(batch.rows);
    Digests digests;
    for (std::size_t i = 0; i < batch.buckets.size(); ++i)
      digests[batch.buckets[i]].add({1, prints[batch.order.empty() ? i : batch.order[i]]});
    return digests;
  }
  static void reduce(Digests& left, const Digests& right) {
    for (const auto& [bucket, digest] : right) left[bucket].add(digest);
  }
};

}  // namespace

Digests digest_buckets(Job& job, const RowStream& stream, const RowFingerprinter& printer) {
  return run(job, DigestBuckets{stream, printer}, stream.homes());
}

}  // namespace cleave::core
