#include "ops/frames/arrow_stream.h"

#include <cerrno>

#include "base/text.h"
#include "frame/arrow/export.h"
#include "frame/arrow/import.h"
#include "frame/chunk.h"
#include "io/table/open_table.h"
#include "mrtask/runtime/local_ref.h"
#include "mrtask/runtime/task.h"
#include "mrtask/store/placement.h"

namespace cleave::core {

namespace {

/// Some rows of a batch.
struct StreamSlice {
  std::shared_ptr<const ArrowArray> batch;
  std::int64_t first = 0;
  std::int64_t count = 0;
};

struct Wave {
  ArrowType type;
  Schema schema;
  std::vector<StreamSlice> slices;
};

struct ImportSlices {
  static constexpr std::string_view name = "io.import_slices";

  std::uint64_t wave = 0;
  SetId set = 0;
  std::uint64_t first_block = 0;

  void map(Work& work, std::size_t item, const Block& /*inputs*/) const {
    const auto& [type, schema, slices] = *static_cast<const Wave*>(LocalRef::find(wave));
    const auto& [batch, first, count] = slices[item];
    Block chunks;
    for (std::size_t i = 0; i < schema.size(); ++i)
      chunks.push_back(import_chunk(type.children[i], *batch->children[i], batch->offset + first, count, schema[i]));
    work.put(set, first_block + item, std::move(chunks), Keep::while_room);
  }
};

void check(ArrowArrayStream& stream, int status) {
  if (status == 0) return;
  const char* reason = stream.get_last_error(&stream);
  fail("cannot read the Arrow stream: ", reason != nullptr ? reason : std::generic_category().message(status));
}

struct Exported {
  explicit Exported(FrameHandle source)
      : frame(std::move(source)), type(ArrowType::of(frame.entry().schema, {})), builder(type) {}

  /// Fetches a few chunks at a time.
  void next(ArrowArray& out) {
    constexpr std::uint64_t chunks_at_once = 8;
    if (waiting.empty() && fetched < frame.entry().chunks) {
      Observer nobody;
      run_job(frame.node(), nobody, "export", {&frame, 1}, [&](Job& job) {
        std::ranges::move(
            fetch_chunks(job, job.frame(), {fetched, std::min(fetched + chunks_at_once, frame.entry().chunks)}),
            std::back_inserter(waiting));
      });
      fetched += waiting.size();
    }
    out = {};
    if (waiting.empty()) return;
    const Block columns = std::move(waiting.front());
    waiting.pop_front();
    Released<ArrowArray> batch = builder.build(columns);
    std::swap(out, static_cast<ArrowArray&>(batch));
  }

  template <class Call>
  static int guarded(ArrowArrayStream* stream, Call call) noexcept {
    auto& self = *static_cast<Exported*>(stream->private_data);
    try {
      call(self);
      return 0;
    } catch (const std::exception& error) {
      self.last_error = spelled(error.what());
      return EIO;
    }
  }

  FrameHandle frame;
  ArrowType type;
  ArrayBuilder builder;
  std::uint64_t fetched = 0;
  std::deque<Block> waiting;
  std::string last_error;
};

}  // namespace

FrameInfo import_stream(Job& job, ArrowArrayStream& stream) {
  job.forbid_restart();
  job.stage("importing");
  Released<ArrowSchema> schema;
  check(stream, stream.get_schema(&stream, &schema));
  Wave wave{ArrowType::of(schema), {}, {}};
  if (wave.type.shape.kind != ArrowShape::record || wave.type.children.empty())
    fail_usage("the Arrow stream is no table with columns");
  const std::int64_t most_rows =
      std::max<std::int64_t>(1024, std::min<std::int64_t>(1 << 17, (1 << 20) / std::ssize(wave.type.children)));

  FrameInfo frame{.set = job.new_set(), .format_notes = notes_of_arrow_metadata(wave.type.metadata)};
  for (bool more = true; more;) {
    const auto batch = std::make_shared<Released<ArrowArray>>();
    check(stream, stream.get_next(&stream, batch.get()));
    more = batch->release != nullptr;
    if (frame.schema.empty()) {
      if (more) keep_categories(wave.type, *batch);
      for (const ArrowType& column : wave.type.children) frame.schema.push_back(column.field());
      for (std::size_t i = 0; const std::string& name : unique_names(names_of(frame.schema)))
        frame.schema[i++].name = name;
      wave.schema = frame.schema;
    }
    for (std::int64_t first = 0; more && first < batch->length; first += most_rows)
      wave.slices.push_back({batch, first, std::min(most_rows, batch->length - first)});
    if (more && wave.slices.size() < 4 * std::size_t{job.member(job.self()).threads}) continue;
    const LocalRef ref(&wave);
    run(job, ImportSlices{ref.token(), frame.set, frame.blocks.size()}, std::vector(wave.slices.size(), job.self()));
    for (const StreamSlice& slice : std::exchange(wave.slices, {}))
      frame.add_chunk(slice.count, frame.blocks.size(), job.self());
  }
  return frame;
}

void export_stream(const FrameHandle& frame, ArrowArrayStream& stream) {
  stream = {[](ArrowArrayStream* self, ArrowSchema* out) {
              return Exported::guarded(self, [out](Exported& own) { own.type.export_to(*out); });
            },
            [](ArrowArrayStream* self, ArrowArray* out) {
              return Exported::guarded(self, [out](Exported& own) { own.next(*out); });
            },
            [](ArrowArrayStream* self) { return static_cast<Exported*>(self->private_data)->last_error.c_str(); },
            [](ArrowArrayStream* self) {
              delete static_cast<Exported*>(self->private_data);
              self->release = nullptr;
            },
            new Exported(frame)};
}

}  // namespace cleave::core
