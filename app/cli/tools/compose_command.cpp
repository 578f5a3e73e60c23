#include "app/cli/client.h"
#include "app/cli/commands.h"
#include "volmatch/tools.h"

namespace volmatch::app {
namespace {

class ComposeCommand final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.paths("TRANSFORM", transforms_, "Of any kind. T1 T2 takes a point x to T2(T1(x))");
    arguments.output("OUT", options_.out, "A field or, if all are linear, a .tfm file");
    arguments.path("--like", "IMAGE", options_.like, "Write the field on this volume's grid (the first field's)");
    arguments.input_options();
    arguments.output_options();
    arguments.examples(
        "  volmatch compose template_to_t1.nrrd t1_to_epi.tfm -o template_to_epi.nrrd\n"
        "  volmatch compose first.tfm second.mat -o both.tfm");
  }

  ExitStatus run(const CommonOptions& common) override {
    return finish_with(common, api::compose(transforms_, options_, common).summary, *options_.out);
  }

 private:
  api::Transforms transforms_;
  api::DeriveOptions options_;
};

}  // namespace

std::unique_ptr<Command> make_compose_command() { return std::make_unique<ComposeCommand>(); }

}  // namespace volmatch::app
