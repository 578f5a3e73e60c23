#include "app/cli/client.h"
#include "app/cli/commands.h"
#include "volmatch/tools.h"

namespace volmatch::app {
namespace {

class InvertCommand final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.path("TRANSFORM", "", transform_, "A field, a linear transform or a B-spline");
    arguments.output("OUT", options_.out, "What leads back, from moving to fixed: a field or, if linear, a .tfm file");
    arguments.path("--like", "IMAGE", options_.like, "The moving volume, whose grid it gets (the field's)");
    arguments.input_options();
    arguments.output_options();
    arguments.examples(
        "  volmatch invert field.nrrd -o inverse.nrrd --like moving.nrrd\n"
        "  volmatch invert rigid.tfm -o back.tfm");
  }

  ExitStatus run(const CommonOptions& common) override {
    return finish_with(common, api::invert(transform_, options_, common).summary, *options_.out);
  }

 private:
  Path transform_;
  api::DeriveOptions options_;
};

}  // namespace

std::unique_ptr<Command> make_invert_command() { return std::make_unique<InvertCommand>(); }

}  // namespace volmatch::app
