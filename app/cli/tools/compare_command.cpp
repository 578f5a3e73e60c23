#include "app/cli/client.h"
#include "app/cli/commands.h"
#include "volmatch/tools.h"

namespace volmatch::app {
namespace {

class CompareCommand final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.path("A", "", first_, "A field, an image or a label map");
    arguments.path("B", "", second_, "Another of the same kind");
    arguments.number("--tolerance", "T", options_.tolerance, kToleranceLimits,
                     "Exit with 1 if they differ by more than this (0)");
    arguments.choice("--by", options_.by, kStatisticNames, "What the tolerance limits; the first is the default");
    arguments.flag("--labels", options_.labels,
                   "Measure surface distances, and take the difference to be 1 - Dice of each label");
    arguments.input_options();
    arguments.examples(
        "  volmatch compare field.nrrd expected.nrrd --tolerance 0.01\n"
        "  volmatch compare warped_organs.nrrd fixed_organs.nrrd --labels --by mean --tolerance 0.2");
  }

  ExitStatus run(const CommonOptions& common) override {
    const api::Comparison found = api::compare(first_, second_, options_, common);
    return finish_with(common, found.summary, found.agree ? ExitStatus::kDone : ExitStatus::kDifferent);
  }

 private:
  Path first_, second_;
  api::CompareOptions options_;
};

}  // namespace

std::unique_ptr<Command> make_compare_command() { return std::make_unique<CompareCommand>(); }

}  // namespace volmatch::app
