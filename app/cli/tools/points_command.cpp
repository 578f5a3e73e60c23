#include "app/cli/client.h"
#include "app/cli/commands.h"
#include "volmatch/tools.h"

namespace volmatch::app {
namespace {

class PointsCommand final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.path("POINTS", "", points_, "Fixed points: a table with x, y, z in LPS, or Slicer's .mrk.json");
    arguments.paths("TRANSFORM", transforms_, "Fields and linear transforms, which act from left to right");
    arguments.output("OUT", options_.out, "The same points in the moving volume: .csv or .mrk.json");
    arguments.flag("--inverse", options_.inverse, "Map moving points to the fixed volume instead");
    arguments.path("--truth", "POINTS", options_.truth,
                   "Where they should arrive, in the same order; prints the errors");
    arguments.examples(
        "  volmatch points on_fixed.csv field.nrrd -o on_moving.csv --truth marked_on_moving.csv\n"
        "  volmatch points on_moving.mrk.json field.nrrd -o on_fixed.mrk.json --inverse");
  }

  ExitStatus run(const CommonOptions& common) override {
    return finish_with(common, api::map_point_file(points_, transforms_, options_, common));
  }

 private:
  Path points_;
  api::Transforms transforms_;
  api::PointFileOptions options_;
};

}  // namespace

std::unique_ptr<Command> make_points_command() { return std::make_unique<PointsCommand>(); }

}  // namespace volmatch::app
