#include <atomic>
#include <filesystem>

#include "base/hash.h"
#include "base/mutex.h"
#include "base/text.h"
#include "frame/chunk.h"
#include "io/formats/file_tree/file_tree.h"
#include "io/formats/file_tree/joined_table.h"
#include "io/tree.h"

namespace cleave::core {
namespace {

void make_folder(const Destination& tree, std::string_view folder) {
  std::vector<std::string> made;
  file_system_of(tree.path).make_folders(folder.empty() ? tree.draft : cat(tree.draft, "/", folder), tree.name, made);
}

/// A file in a tree is its own draft, since the tree is committed as a whole.
Destination inside(const Destination& tree, std::string_view path) {
  return {.path = cat(tree.path, path),
          .name = cat(tree.name, path),
          .draft = cat(tree.draft, "/", path),
          .is_durable = tree.is_durable,
          .is_new = true};
}

/// The last buffer of a batch is what its files add to the tree. The others are rows of the joined table.
class TreeSink final : public Sink {
 public:
  TreeSink(const TreeNotes& notes, const FormatWriter* share_writer, const Destination& tree)
      : notes_(notes), tree_(tree), share_place_(inside(tree, notes.share_path)) {
    make_folder(tree, ListedFile{notes.share_path}.folder());
    if (share_writer != nullptr) share_ = share_writer->open(share_place_);
  }

  void append(const RowBatch& batch) override {
    add_share(written_, batch.content.back().as<Written>().front());
    if (batch.content.size() > 1)
      share_->append({{batch.content.begin(), batch.content.end() - 1}, 0, batch.is_encoded});
  }

  Written finish() override {
    if (share_) {
      const Written content = share_->finish();
      add_share(written_, notes_.link ? share_by_stamp(notes_.share_path, stat_file(share_place_.draft).stamp)
                                      : share_by_content(notes_.share_path, content));
    }
    if (tree_.is_durable) sync_folders();
    return written_;
  }

 private:
  void sync_folders() const {
    std::set<std::string> folders{""};
    visit_tree(tree_.draft, [&](const std::string& path, const FileInfo& /*info*/) {
      std::string_view folder = ListedFile{path}.folder();
      while (folders.emplace(folder).second) folder = ListedFile{folder}.folder();
    });
    for (const std::string& folder : folders)
      file_system_of(tree_.path).sync_folder(cat(tree_.draft, "/", folder), tree_.name);
  }

  const TreeNotes& notes_;
  Destination tree_;
  Destination share_place_;
  std::unique_ptr<Sink> share_;
  Written written_;
};

class TreeWriter final : public FormatWriter {
 public:
  TreeWriter(const WritePlan& plan, std::size_t trees) : notes_(TreeNotes::of(plan.header)) {
    if (notes_.share) share_writer_ = notes_.share->format->make_writer(*notes_.share, trees);
    for (Root& root : notes_.roots) {
      FileSystem& files = file_system_of(root.path);
      if (notes_.link && !files.is_local())
        fail_usage(option("link"), " needs local files, which ", printable(root.name), " are not");
      if (notes_.link) root.path = std::filesystem::path(files.real_path(root.path)) / "";
      if (!files.is_local()) may_clone_ = false;
    }
  }

  /// Only the rows of the joined table.
  std::vector<RowBatch> pack(const Block& rows, std::span<const Selection> selections) const override {
    std::vector<RowBatch> batches(selections.size());
    if (!notes_.share) return batches;
    const Values records = decode(rows.front());
    FileRow row;
    for (std::size_t i = 0; i < selections.size(); ++i) {
      std::vector<std::string_view> joined;
      for (const std::uint32_t number : selections[i]) {
        row.read(records.texts[number]);
        if (!row.joined.empty()) joined.push_back(row.joined);
      }
      if (joined.empty()) continue;
      const Array<std::uint32_t> all = first_numbers(joined.size());
      const Selection whole(all);
      batches[i] = share_writer_->pack(unpack_joined_rows(*notes_.share, std::move(joined)), {&whole, 1}).front();
    }
    return batches;
  }

  std::vector<RowBatch> pack_for(const Work& work, Block&& rows, std::span<const Selection> selections,
                                 std::span<const Destination* const> trees) const override {
    std::vector<RowBatch> batches = pack(rows, selections);
    const Values records = decode(rows.front());
    for (std::size_t i = 0; i < selections.size(); ++i)
      batches[i].content.emplace_back(Array<Written>(1, place_rows(work, records, selections[i], *trees[i])));
    return batches;
  }

  std::unique_ptr<Sink> open(const Destination& tree) const override {
    return std::make_unique<TreeSink>(notes_, share_writer_.get(), tree);
  }

  /// Folders that each lie in one part only are groups, and no classes.
  std::string caveat() const override {
    const Lock lock(mutex_);
    std::map<std::string, std::size_t> holders;
    for (const auto& [tree, folders] : top_folders_) {
      for (const std::string& folder : folders) ++holders[folder];
    }
    if (std::ranges::none_of(holders, [](const auto& held) { return held.second > 1; })) return {};
    for (const auto& [tree, folders] : top_folders_) {
      const auto lacked =
          std::ranges::find_if(holders, [&](const auto& held) { return !folders.contains(held.first); });
      if (lacked == holders.end()) continue;
      return cat(printable(tree), " lacks ", holders.size() - folders.size(), " of the ", holders.size(),
                 " folders, such as ", quote(lacked->first),
                 "; a loader that numbers classes by their folders will number them differently there");
    }
    return {};
  }

 private:
  Written place_rows(const Work& work, const Values& records, Selection selection, const Destination& tree) const {
    Written all;
    std::set<std::string_view> folders;
    Array<char> block;
    FileRow row;
    for (const std::uint32_t number : selection) {
      row.read(records.texts[number]);
      for (const ListedFile& file : row.files) {
        if (folders.insert(file.folder()).second) make_folder(tree, file.folder());
        const Root& root = notes_.roots[row.root];
        const Destination place = inside(tree, file.path);
        work.throw_if_cancelled();
        add_share(all, notes_.link ? link(root, file, place)
                                   : share_by_content(file.path, copy(work, root, file, place, block)));
      }
    }
    const Lock lock(mutex_);
    for (const std::string_view folder : folders) {
      if (!folder.empty()) top_folders_[tree.name].emplace(folder.substr(0, folder.find('/')));
    }
    return all;
  }

  Written link(const Root& root, const ListedFile& file, const Destination& place) const {
    if (!file_system_of(place.path).share(cat(root.path, file.path), place, *notes_.link)) {
      fail("cannot link ", printable(place.name), " to ", printable(cat(root.name, file.path)),
           ": they are on different file systems, or such a link is not allowed there; see ", option("link"));
    }
    return notes_.link == Sharing::symbolic_link ? share_of_symbolic_link(file.path)
                                                 : share_by_stamp(file.path, file.stamp());
  }

  /// A clone's source is read too, for the checksum, and to see that it has not changed.
  Written copy(const Work& work, const Root& root, const ListedFile& file, const Destination& place,
               Array<char>& block) const {
    FileSystem& files = file_system_of(place.path);
    const bool is_cloned = may_clone_ && files.share(cat(root.path, file.path), place, Sharing::clone);
    if (!is_cloned && may_clone_) may_clone_ = false;
    const std::unique_ptr<FileWriter> writer = is_cloned ? nullptr : files.create(place);
    Checksum checksum;
    read_listed_file(work, root, file, block, [&](std::string_view bytes) {
      checksum.add(bytes);
      if (writer) writer->write(bytes);
    });
    if (writer) writer->close();
    return {file.size, checksum.value()};
  }

  TreeNotes notes_;
  std::unique_ptr<FormatWriter> share_writer_;
  mutable std::atomic<bool> may_clone_ = true;
  mutable Mutex mutex_;
  /// By the name of the tree.
  mutable std::map<std::string, std::set<std::string>> top_folders_ GUARDED_BY(mutex_);
};

}  // namespace

std::unique_ptr<FormatWriter> make_tree_writer(const WritePlan& plan, std::size_t trees) {
  return std::make_unique<TreeWriter>(plan, trees);
}

}  // namespace cleave::core
