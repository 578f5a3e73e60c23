#include "app/library/population/template_rounds.h"

#include <fmt/format.h>

#include <algorithm>

#include "app/library/api/conversions.h"
#include "app/library/jobs/geometry_json.h"
#include "app/library/transforms.h"
#include "core/available_memory.h"
#include "core/errors.h"
#include "core/value_statistics.h"

namespace volmatch {
namespace {

constexpr const char* kRoundName = "template";

std::string deformation_name(std::size_t member) { return fmt::format("deformation_{}", member); }

/// The field of a large volume has a node only at every other voxel in any case, unless its slices are thick.
int step_of_deformations(const Grid& grid) {
  constexpr std::int64_t kMostDenseVoxels = 1 << 22;
  constexpr double kThickSlices = 1.6;
  return grid.voxels() > kMostDenseVoxels && greatest(grid.spacing()) < kThickSlices * least(grid.spacing()) ? 2 : 1;
}

/// Those that are not blank, with the most usual sizes first.
std::vector<std::size_t> likely_seeds(const Members& members) {
  std::vector<std::size_t> seeds;
  std::vector<double> sizes;
  for (std::size_t index = 0; index < members.size(); ++index) {
    if (members[index].size > 0) seeds.push_back(index), sizes.push_back(members[index].size);
  }
  if (seeds.empty()) return {};
  std::ranges::stable_sort(seeds, {}, [&, usual = quantile(sizes, 0.5)](std::size_t index) {
    return std::abs(members[index].size - usual);
  });
  return seeds;
}

}  // namespace

TemplateRounds::TemplateRounds(const Members& members, Workers& workers, Scratch& scratch,
                               const RegistrationSettings& settings, bool with_spread, Client client)
    : members_(members),
      workers_(workers),
      scratch_(scratch),
      settings_(settings),
      with_spread_(with_spread),
      client_(std::move(client)),
      fits_(members.size()),
      starts_(members.size()) {
  settings_.with_field = settings.model == Model::kDeformable;
}

void TemplateRounds::run(const Progress& progress) {
  // Nobody knows the number of rounds before, so each takes a share of what is left.
  constexpr double kLeftAfterRound = 0.65, kRegisteringShare = 0.8;
  if (resume()) client_.note(fmt::format("Going on after round {} of an earlier run", resumed_rounds_));
  while (true) {
    const double left = std::pow(kLeftAfterRound, double(movements_.size()));
    const Progress of_round = progress.part(1 - left, 1 - left * kLeftAfterRound);
    if (!image_) {
      register_to_seed(of_round.part(0, kRegisteringShare));
    } else if (register_all({*image_}, of_round.part(0, kRegisteringShare)) < 2) {
      throw InputError("the volumes do not match their own mean, so they have no template");
    }
    find_mean_shape(*image_);
    average(of_round.part(kRegisteringShare, 1));
    client_.note(fmt::format("Round {}: {} of {} volumes are used, and the template moved by {:.2f} voxel",
                             movements_.size(), used().size(), members_.size(), movements_.back()));
    if (has_settled()) break;
    save_round();
  }
  Volume filled = copy_of(*image_);
  std::ranges::replace_if(
      filled.as<float>(), [](float value) { return std::isnan(value); }, float(darkest_));
  image_ = shared(std::move(filled));
}

bool TemplateRounds::has_settled() const {
  // A movement that no longer shrinks is the registrations' own scatter, which further rounds would only follow.
  constexpr double kStill = 0.1, kLeastShrinking = 0.7;
  constexpr std::size_t kMostRounds = 10;
  const std::size_t rounds = movements_.size();
  return rounds >= 2 && (movements_.back() < kStill || rounds >= kMostRounds ||
                         (rounds > 2 && movements_.back() > kLeastShrinking * movements_[rounds - 2]));
}

bool TemplateRounds::resume() {
  const std::optional<Scratch::Entry> saved = scratch_.find(kRoundName);
  if (!saved) return false;
  const Json notes = Json::parse(saved->notes);
  image_ = saved->volume;
  grid_ = image_->grid;
  movements_ = notes.at("movements").get<std::vector<double>>();
  for (std::size_t member = 0; member < members_.size(); ++member) {
    if (const Json& start = notes.at("starts").at(member); !start.is_null()) starts_[member] = affine_from(start);
  }
  resumed_rounds_ = int(movements_.size());
  return true;
}

void TemplateRounds::save_round() const {
  Json notes{{"movements", movements_}};
  for (const std::optional<Affine>& start : starts_) notes["starts"].push_back(start ? to_json(*start) : Json());
  scratch_.put(kRoundName, {image_, notes.dump()});
}

void TemplateRounds::register_to_seed(const Progress& progress) {
  constexpr int kMostSeeds = 3;
  const auto try_seed = [&](std::size_t seed, const Progress& own_progress) {
    client_.detail("Starting from " + members_[seed].input.path().string());
    image_ = shared(members_.read(seed));
    return register_all({*image_, members_[seed].padding}, own_progress);
  };
  // A volume that does not belong matches few others, and the next seed is one of the rest.
  std::vector<std::size_t> seeds = likely_seeds(members_);
  std::size_t best = 0, last = 0, most_used = 0;
  for (int attempt = 0; attempt < kMostSeeds && !seeds.empty() && 2 * most_used <= members_.size(); ++attempt) {
    last = seeds.front();
    const std::size_t now_used = try_seed(last, attempt == 0 ? progress : progress.part(1, 1));
    if (now_used > most_used) best = last, most_used = now_used;
    std::erase_if(seeds, [&](std::size_t member) { return member == last || is_used(member); });
  }
  if (most_used < 2) throw InputError("no two of the volumes match, so they have no template");
  if (best != last) try_seed(best, progress.part(1, 1));
}

std::size_t TemplateRounds::register_all(const PaddedVolume& reference, const Progress& progress) {
  const int step = step_of_deformations(reference.volume.grid);
  shape_.reset();
  if (settings_.with_field) mean_deformation_.emplace(reference.volume.grid.every(step), 3, with_spread_);
  SharedReference prepared(reference.volume, nullptr, settings_.tuning);
  std::vector<std::shared_ptr<const Volume>> deformations(members_.size());
  workers_.for_each(
      members_.size(),
      [&](std::size_t member) { deformations[member] = register_one(member, reference, prepared, step); },
      [&](std::size_t member) {
        if (const auto deformation = std::move(deformations[member])) mean_deformation_->add(*deformation);
        progress(double(member + 1) / double(members_.size()));
      });
  return used().size();
}

std::shared_ptr<const Volume> TemplateRounds::register_one(std::size_t member, const PaddedVolume& reference,
                                                           SharedReference& prepared, int step) {
  const Volume volume = members_.read(member);
  RegistrationSettings settings = settings_;
  settings.initial = starts_[member];
  settings.step = step;
  settings.is_start_proven = starts_[member].has_value();
  Registration found;
  workers_.lend(
      [&](Executor& executor) { found = prepared.on(executor).match(ArraySource(volume), nullptr, settings); });
  MemberFit& fit = fits_[member] = {found};
  if (members_[member].size == 0 || (!found.verdict.matched() && !settings.force)) return nullptr;
  fit.values = MemberValues::measure(reference, {volume, members_[member].padding}, found.transform());
  // Volumes of any contrast can match, but their values cannot be averaged.
  if (!(fit.values.correlation > 0) && found.verdict.matched())
    fit.report.verdict.failure = "it has the template's shape, but another contrast";
  fit.is_used = fit.report.verdict.matched() || settings.force;
  if (!fit.is_used || !settings.with_field) return nullptr;
  remove_pose(found.field, found.linear);
  std::shared_ptr<const Volume> deformation = shared(std::move(found.field));
  scratch_.put(deformation_name(member), {deformation});
  return deformation;
}

void TemplateRounds::find_mean_shape(const Volume& reference) {
  std::vector<MemberPose> poses;
  for (const std::size_t member : used()) poses.push_back({fits_[member].report.linear, starts_[member]});
  if (with_spread_ && mean_deformation_) shape_spread_ = mean_deformation_->spread();
  shape_.emplace(Workspace(workers_.first(), settings_.memory_limit), mean_pose(poses, reference.grid.centre()),
                 mean_deformation_ ? shared(mean_deformation_->take_mean()) : nullptr);
  mean_deformation_.reset();
  movements_.push_back(shape_->movement(reference));
  std::vector<PosedGrid> grids;
  for (std::size_t member = 0; member < members_.size(); ++member) {
    const Affine pose = shape_->next_pose(fits_[member].report.linear);
    starts_[member] = fits_[member].report.verdict.matched() ? std::optional(pose) : std::nullopt;
    if (is_used(member)) grids.push_back({members_[member].input.grid(), pose});
  }
  if (!grid_) grid_ = template_grid(grids);
}

void TemplateRounds::average(const Progress& progress) {
  const std::vector<std::size_t> averaged = used();
  std::vector<MemberValues> values(averaged.size());
  std::ranges::transform(averaged, values.begin(), [&](std::size_t member) { return fits_[member].values; });
  const CommonScale scale(values);
  darkest_ = scale.darkest;
  image_.reset();
  require_host_memory(kTemplateBytesAVoxel * grid_->voxels(), "this template");
  RunningMean mean(*grid_, 1, with_spread_);
  std::vector<Volume> warped(averaged.size());
  // Each member is interpolated once, and by a spline, so that the mean stays sharp.
  const WarpOptions sharply{Interpolation::kCubic, kMissing};
  const auto warp_one = [&](std::size_t index) {
    const std::size_t member = averaged[index];
    const Volume volume = rescaled({members_.read(member), members_[member].padding}, scale.maps[index]);
    const Transform map = next_deformation(member).then(shape_->next_pose(fits_[member].report.linear));
    workers_.lend([&](Executor& executor) {
      warped[index] = warp({executor, settings_.memory_limit}, volume, map, *grid_, sharply);
    });
    clamp_values(warped[index], value_range(volume));
  };
  workers_.for_each(averaged.size(), warp_one, [&](std::size_t index) {
    mean.add(std::exchange(warped[index], {}));
    progress(double(index + 1) / double(averaged.size()));
  });
  if (with_spread_) value_spread_ = mean.spread();
  image_ = shared(mean.take_mean());
}

Transform TemplateRounds::next_deformation(std::size_t member) const {
  return shape_->next_deformation(settings_.with_field ? scratch_.get(deformation_name(member)).volume : nullptr);
}

std::vector<std::size_t> TemplateRounds::used() const {
  std::vector<std::size_t> members;
  for (std::size_t member = 0; member < fits_.size(); ++member) {
    if (is_used(member)) members.push_back(member);
  }
  return members;
}

Registration TemplateRounds::registration_of(std::size_t member, Executor& executor,
                                             const RegistrationSettings& settings, const Extras& extras) const {
  Report report = fits_[member].report;
  report.linear = is_used(member) ? shape_->next_pose(report.linear) : Affine{};
  if (!is_used(member)) report.decisions.outcome = Outcome::kStart;
  if (!is_used(member) || !settings_.with_field) return restate(executor, report, *grid_, nullptr, settings, extras);
  const Volume deformation =
      compose({executor, settings.memory_limit}, next_deformation(member), grid_->every(step_of_deformations(*grid_)));
  return restate(executor, report, *grid_, &deformation, settings, extras);
}

}  // namespace volmatch
