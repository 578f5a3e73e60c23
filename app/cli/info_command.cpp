#include "app/cli/client.h"
#include "app/cli/commands.h"
#include "volmatch/tools.h"

namespace volmatch::app {
namespace {

class InfoCommand final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.paths("FILE", files_, "Volumes or fields");
    arguments.input_options();
    arguments.examples("  volmatch info\n  volmatch info scan.nii.gz dicom_folder");
  }

  ExitStatus run(const CommonOptions& common) override { return finish_with(common, api::describe(files_, common)); }

 private:
  std::vector<api::Volume> files_;
};

}  // namespace

std::unique_ptr<Command> make_info_command() { return std::make_unique<InfoCommand>(); }

}  // namespace volmatch::app
