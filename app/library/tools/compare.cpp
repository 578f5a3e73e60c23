#include <fmt/format.h>

#include "app/library/api/conversions.h"
#include "app/library/api/entry.h"
#include "app/library/api/sources.h"
#include "app/library/jobs/option_values.h"
#include "app/library/tools/tool_summary.h"
#include "app/library/transforms.h"
#include "core/available_memory.h"

namespace volmatch {
namespace {

io::Content content_of(const Input& input, const Reading& reading) {
  const int components = header_of(input, reading.options_for(input.path, io::Content::kEither)).components;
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
  return is_triangle_of(file, other) ? full_tensor(file.borrow()) : file.borrow();
}

class CompareCall {
 public:
  /// The options must outlive it.
  CompareCall(const api::Volume& first, const api::Volume& second, const api::CompareOptions& given,
              const JobOptions& options)
      : given_(given),
        options_(options),
        first_(to_input(first, "first", options)),
        second_(to_input(second, "second", options)) {}

  api::Comparison run() {
    const double tolerance = kToleranceLimits.checked(given_.tolerance, options_.client.option("tolerance"));
    const Reading reading(options_, {first_, second_});
    const bool follows_second = first_.is_bare() && !second_.is_bare();
    const Input &leading = follows_second ? second_ : first_, &following = follows_second ? first_ : second_;
    const InputVolume leader(leading, reading, content_of(leading, reading));
    const InputVolume follower =
        InputVolume::beside(leader.place(), following, reading, content_of(following, reading));
    const InputVolume &first = follows_second ? follower : leader, &second = follows_second ? leader : follower;
    const int components = first.header().components;
    const bool has_triangle = is_triangle_of(first, second) || is_triangle_of(second, first);
    if ((components != second.header().components && !has_triangle) || (given_.labels && components != 1)) {
      throw InputError(fmt::format("{} is {} and {} is {}. Give two {}.", first_.path.string(), kind_of(first),
                                   second_.path.string(), kind_of(second),
                                   given_.labels ? "label maps" : "of one kind"));
    }
    check_distinct_files({first_.file(), second_.file()}, {}, options_);
    const bool one_grid = first.grid().coincides_with(second.grid());
    summary_.set("grids", one_grid ? "same" : "different");
    if (!one_grid && components != 3) {
      options_.client.print("Different: their voxels lie in different places; 'volmatch info' shows where\n");
      return {false, summary_.finish(ExitStatus::kDifferent)};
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
    describe_difference(found, components == 3 ? a.grid.unit.name() : "");
    Tally judged = found.distance;
    if (given_.labels || (looks_like_labels(a) && looks_like_labels(b))) {
      const Tally shortfall = describe_dice(a, b);
      if (given_.labels) judged = shortfall;
    }
    if (given_.labels) describe_surfaces(std::move(a), std::move(b));
    summary_.computing_done();

    const double amount = judged.count == 0 ? 0 : given_.by == api::Statistic::kMax ? judged.max : judged.mean();
    const bool agree = amount <= tolerance && found.one_sided == 0 && (one_grid || tolerance > 0);
    lines_ += !agree                    ? "Different\n"
              : amount == 0 && one_grid ? "Equal\n"
                                        : fmt::format("Equal to within {}\n", tolerance);
    options_.client.print(lines_);
    return {agree, summary_.finish(agree ? ExitStatus::kDone : ExitStatus::kDifferent)};
  }

 private:
  void describe_difference(const Difference& found, const std::string& unit) {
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
    throw InputError(fmt::format("{} and {} are not both label maps: {}.", first_.path.string(), second_.path.string(),
                                 error.what()));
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

  const api::CompareOptions& given_;
  const JobOptions& options_;
  ToolSummary summary_;
  Input first_, second_;
  std::string lines_;
};

}  // namespace

api::Comparison api::compare(const Volume& first, const Volume& second, const CompareOptions& options,
                             const CommonOptions& common) {
  return entered(common, [&](const JobOptions& job) { return CompareCall(first, second, options, job).run(); });
}

}  // namespace volmatch
