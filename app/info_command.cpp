#include <fmt/format.h>

#include "app/build_info.h"
#include "app/commands.h"
#include "app/files.h"
#include "app/summary.h"

namespace volmatch::app {
namespace {

class InfoCommand final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.paths("FILE", files_, "Volumes or fields");
    arguments.input_options();
    arguments.examples("  volmatch info\n  volmatch info scan.nii.gz dicom_folder");
  }

  ExitStatus run(const CommonOptions& common) override {
    check_files(files_, {}, common);
    if (files_.empty()) {
      if (common.json != "-") fmt::print("{}\n", describe_build());
      write_json(common.json, new_summary(ExitStatus::kDone, build_as_json()));
    }
    for (const Path& path : files_) {
      const Int3 size = InputVolume(path, common, io::Content::kEither).grid().size;
      fmt::print("{}: {} x {} x {}\n", path.string(), size.x, size.y, size.z);
    }
    return ExitStatus::kDone;
  }

 private:
  std::vector<Path> files_;
};

}  // namespace

std::unique_ptr<Command> make_info_command() { return std::make_unique<InfoCommand>(); }

}  // namespace volmatch::app
