// Finds a template. Each round registers all members to the last one, and averages them in their mean shape.
#pragma once

#include "app/library/population/members.h"
#include "app/library/population/scratch.h"
#include "app/library/registration.h"
#include "core/fields/running_mean.h"
#include "core/population/mean_shape.h"
#include "core/population/member_values.h"

namespace volmatch {

/// The host memory of the means and their counts, the spreads, and the inverse of the mean deformation.
constexpr std::int64_t kTemplateBytesAVoxel = 56;

class TemplateRounds {
 public:
  /// The members have been looked at. With `with_spread`, the two spreads are kept. All must outlive this.
  TemplateRounds(const Members& members, Workers& workers, Scratch& scratch, const RegistrationSettings& settings,
                 bool with_spread, Client client);

  /// Goes on after the last round that the scratch has. Throws InputError if no two members match.
  void run(const Progress& progress);

  /// These need `run`. Where no member reaches, the template has its darkest value.
  const std::shared_ptr<const Volume>& image() const { return image_; }
  /// For each round, in voxels.
  const std::vector<double>& movements() const { return movements_; }
  int resumed_rounds() const { return resumed_rounds_; }
  /// Of the values and, unless the model is linear, of the places that correspond.
  const std::optional<Volume>& value_spread() const { return value_spread_; }
  const std::optional<Volume>& shape_spread() const { return shape_spread_; }
  bool is_used(std::size_t member) const { return fits_[member].is_used; }
  /// A member's last registration, led from the final template. One that is not used moves nothing.
  Registration registration_of(std::size_t member, Executor& executor, const RegistrationSettings& settings,
                               const Extras& extras) const;

 private:
  struct MemberFit {
    Report report{};
    MemberValues values{};
    bool is_used = false;
  };

  bool resume();
  void save_round() const;
  void register_to_seed(const Progress& progress);
  /// Returns how many members are used.
  std::size_t register_all(const PaddedVolume& reference, const Progress& progress);
  /// Gives the member's deformation, if it has one and is used.
  std::shared_ptr<const Volume> register_one(std::size_t member, const PaddedVolume& reference,
                                             SharedReference& prepared, int step);
  void find_mean_shape(const Volume& reference);
  void average(const Progress& progress);
  bool has_settled() const;
  Transform next_deformation(std::size_t member) const;
  std::vector<std::size_t> used() const;

  const Members& members_;
  Workers& workers_;
  Scratch& scratch_;
  RegistrationSettings settings_;
  bool with_spread_;
  Client client_;

  std::vector<MemberFit> fits_;
  /// Where each member's next registration starts. One that has not matched is searched for anew.
  std::vector<std::optional<Affine>> starts_;
  std::optional<RunningMean> mean_deformation_;
  std::optional<MeanShape> shape_;
  std::optional<Grid> grid_;
  std::shared_ptr<const Volume> image_;
  std::optional<Volume> value_spread_, shape_spread_;
  double darkest_ = 0;
  std::vector<double> movements_;
  int resumed_rounds_ = 0;
};

}  // namespace volmatch
