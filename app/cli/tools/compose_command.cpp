#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "app/cli/files.h"
#include "app/cli/tools/tool_summary.h"
#include "app/cli/tools/transform_output.h"
#include "app/library/jobs/transform_input.h"

namespace volmatch::app {
namespace {

class ComposeCommand final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.paths("TRANSFORM", transforms_, "Of any kind. T1 T2 takes a point x to T2(T1(x))");
    arguments.output("OUT", output_, "A field or, if all are linear, a .tfm file");
    arguments.path("--like", "IMAGE", like_, "Write the field on this volume's grid (the first field's)");
    arguments.input_options();
    arguments.output_options();
    arguments.examples(
        "  volmatch compose template_to_t1.nrrd t1_to_epi.tfm -o template_to_epi.nrrd\n"
        "  volmatch compose first.tfm second.mat -o both.tfm");
  }

  ExitStatus run(const CommonOptions& common) override {
    ToolSummary summary;
    TransformInput input(transforms_, like_, Reading(common, {like_}));
    input.check_direction();
    const TransformOutput output(output_, input, common);
    check_files(with_transforms({like_}, transforms_), {output_}, common);
    const Transform transform = input.read();
    summary.reading_done();

    output.write(transform, summary);
    console::note("Wrote " + output_.string());
    return summary.finish(common);
  }

 private:
  std::vector<Path> transforms_;
  Path like_, output_;
};

}  // namespace

std::unique_ptr<Command> make_compose_command() { return std::make_unique<ComposeCommand>(); }

}  // namespace volmatch::app
