#include <fmt/format.h>

#include "app/cli/commands.h"
#include "app/cli/files.h"
#include "app/cli/tools/tool_summary.h"
#include "app/library/jobs/input_volume.h"
#include "app/library/transforms.h"
#include "core/available_memory.h"

namespace volmatch::app {
namespace {

enum class Statistic { kMax, kMean };

io::Content content_of(const Path& path, const Reading& reading) {
  const int components = io::read_header(path, reading.options_for(path, io::Content::kEither)).components;
  return components == 3 ? io::Content::kField : io::Content::kEither;
}

std::string kind_of(const InputVolume& file) {
  const int components = file.header().components;
  return components == 1   ? "an image"
         : components == 3 ? "a field"
                           : fmt::format("a volume of {} components", components);
}

/// Older strain files hold only a tensor's upper triangle.
bool is_triangle_of(const InputVolume& file, const InputVolume& other) {
  return file.header().components == kSymmetricComponents && other.header().components == std::ssize(kSymmetricEntries);
}

Volume read_like(const InputVolume& file, const InputVolume& other) {
  return is_triangle_of(file, other) ? full_tensor(file.read()) : file.read();
}

class CompareCommand final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.path("A", "", first_, "A field, an image or a label map");
    arguments.path("B", "", second_, "Another of the same kind");
    arguments.number("--tolerance", "T", tolerance_, {0, 1e30}, "Exit with 1 if they differ by more than this (0)");
    arguments.choice("--by", statistic_, {"max", "mean"}, "What the tolerance limits; the first is the default");
    arguments.flag("--labels", labels_,
                   "Measure surface distances, and take the difference to be 1 - Dice of each label");
    arguments.input_options();
    arguments.examples(
        "  volmatch compare field.nrrd expected.nrrd --tolerance 0.01\n"
        "  volmatch compare warped_organs.nrrd fixed_organs.nrrd --labels --by mean --tolerance 0.2");
  }

  ExitStatus run(const CommonOptions& common) override {
    const Reading reading(common, {first_, second_});
    const InputVolume first(first_, reading, content_of(first_, reading));
    const InputVolume second(second_, reading, first.place(), content_of(second_, reading));
    const int components = first.header().components;
    const bool has_triangle = is_triangle_of(first, second) || is_triangle_of(second, first);
    if ((components != second.header().components && !has_triangle) || (labels_ && components != 1)) {
      throw InputError(fmt::format("{} is {} and {} is {}. Give two {}.", first_.string(), kind_of(first),
                                   second_.string(), kind_of(second), labels_ ? "label maps" : "of one kind"));
    }
    check_files({first_, second_}, {}, common);
    const bool one_grid = first.grid().coincides_with(second.grid());
    summary_.set("grids", one_grid ? "same" : "different");
    if (!one_grid && components != 3) {
      print_result(common, "Different: their voxels lie in different places; 'volmatch info' shows where\n");
      return summary_.finish(common, ExitStatus::kDifferent);
    }
    require_host_memory(first.bytes() * (one_grid && !has_triangle ? 1 : 2) + second.bytes(), "comparing");
    Volume a = read_like(first, second);
    Volume b = read_like(second, first);
    summary_.reading_done();

    if (!one_grid) {
      b = field_on_grid(b, a.grid);
      lines_ = "The grids differ, so B is interpolated at the voxels of A\n";
    }
    const Difference found = difference(a, b);
    describe(found, components == 3 ? a.grid.unit.name() : "");
    Tally judged = found.distance;
    if (labels_ || (looks_like_labels(a) && looks_like_labels(b))) {
      const Tally shortfall = describe_dice(a, b);
      if (labels_) judged = shortfall;
    }
    if (labels_) describe_surfaces(std::move(a), std::move(b));
    summary_.computing_done();

    const double amount = judged.count == 0 ? 0 : statistic_ == Statistic::kMax ? judged.max : judged.mean();
    const double tolerance = tolerance_.value_or(0);
    const bool agree = amount <= tolerance && found.one_sided == 0 && (one_grid || tolerance > 0);
    lines_ += !agree                    ? "Different\n"
              : amount == 0 && one_grid ? "Equal\n"
                                        : fmt::format("Equal to within {}\n", tolerance);
    print_result(common, lines_);
    return summary_.finish(common, agree ? ExitStatus::kDone : ExitStatus::kDifferent);
  }

 private:
  void describe(const Difference& found, const std::string& unit) {
    const Tally& distance = found.distance;
    if (!unit.empty()) summary_.set("unit", unit);
    summary_.set("voxels", distance.count);
    summary_.set("missing_in_one", found.one_sided);
    summary_.set("difference", distance);
    if (distance.count > 0) {
      lines_ += fmt::format("Difference over {} voxels{}: mean {:.6g}, rms {:.6g}, max {:.6g}\n", distance.count,
                            unit.empty() ? "" : ", in " + unit, distance.mean(), distance.rms(), distance.max);
    }
    if (found.one_sided > 0) lines_ += fmt::format("{} voxels have a value in only one of them\n", found.one_sided);
  }

  /// Returns the tally of 1 - Dice.
  Tally describe_dice(const Volume& a, const Volume& b) try {
    Tally dice, shortfall;
    for (const auto& [label, overlap] : dice_by_label(a, b)) {
      dice.add(overlap);
      shortfall.add(1 - overlap);
      summary_.set(fmt::format("dice_by_label/{:.0f}", label), overlap);
      lines_ += fmt::format("Dice of label {:.0f}: {:.4f}\n", label, overlap);
    }
    summary_.set("dice", dice);
    if (dice.count > 0)
      lines_ += fmt::format("Dice of {} labels: mean {:.4f}, min {:.4f}\n", dice.count, dice.mean(), dice.min);
    return shortfall;
  } catch (const InputError& error) {
    throw InputError(
        fmt::format("{} and {} are not both label maps: {}.", first_.string(), second_.string(), error.what()));
  }

  void describe_surfaces(Volume a, Volume b) {
    const std::string unit = a.grid.unit.name();
    summary_.set("unit", unit);
    std::map<std::string, Tally> over_labels;
    for (const auto& [label, found] : surface_distances(std::move(a), std::move(b))) {
      for (const auto& [key, value] : {std::pair{"mean_surface_distance", found.mean},
                                       {"hausdorff_95", found.hausdorff_95},
                                       {"hausdorff", found.hausdorff}}) {
        summary_.set(fmt::format("{}_by_label/{:.0f}", key, label), value);
        over_labels[key].add(value);
      }
      lines_ +=
          fmt::format("Surface distance of label {:.0f}, in {}: mean {:.4g}, 95% Hausdorff {:.4g}, Hausdorff {:.4g}\n",
                      label, unit, found.mean, found.hausdorff_95, found.hausdorff);
    }
    for (const auto& [key, tally] : over_labels) summary_.set(key, tally);
  }

  Path first_, second_;
  std::optional<double> tolerance_;
  Statistic statistic_ = Statistic::kMax;
  bool labels_ = false;
  ToolSummary summary_;
  std::string lines_;
};

}  // namespace

std::unique_ptr<Command> make_compare_command() { return std::make_unique<CompareCommand>(); }

}  // namespace volmatch::app
