#include "ops/iterate/iterate_options.h"

#include "io/file_system.h"

namespace cleave::core {

void declare_shards(OptionSet& options, std::uint64_t& shards) {
  options.section("Sharding");
  options.count("shards", shards, "N", "workers; the result depends on them, and not on the nodes", 1, most_shards);
}

void declare_epochs(OptionSet& options, std::uint64_t& epochs) {
  options.count("epochs", epochs, "N", "passes over the rows; by default fewer for more rows", 1, 1'000'000);
}

void declare_supersteps(OptionSet& options, SuperstepOptions& supersteps, bool& undirected) {
  options.flag("undirected", undirected, "each edge also leads back");
  options.section("Checkpoints");
  options.add(Takes::path, "checkpoint", "DIR", "save the job here now and then, and resume from here",
              [&supersteps](const std::string& folder) {
                if (folder.empty()) fail_usage(option("checkpoint"), " takes a folder");
                supersteps.checkpoint_folder = absolute_path(folder);
              });
  options.count("checkpoint-every", supersteps.checkpoint_every, "N", "supersteps; 10 by default", 1);
  options.needs({"checkpoint-every"}, "checkpoint");
  declare_shards(options, supersteps.shards);
}

void declare_training(OptionSet& options, Training& training) {
  options.section("Training");
  declare_epochs(options, training.epochs);
  options.number("rate", training.rate, "R", "the size of the steps", 0, 1e30);
  options.finally([&options, &training] {
    if (training.rate < 1e-30) options.refuse({"rate"}, "must be above 0");
  });
  options.count("seed", training.seed, "N", "0 by default");
  declare_shards(options, training.shards);
}

}  // namespace cleave::core
