// Pairs with ground truth. A suite is a folder with targets.tsv and a folder for each pair; docs/architecture.md has
// the layout.
#pragma once

#include <filesystem>
#include <map>

#include "app/library/registration.h"

namespace volmatch::testing {

struct Score {
  double figure = 0;  ///< The mean landmark error, or the mean Dice.
  /// The logarithm of the error, or of 1 - Dice, over its target. Means of this weigh all pairs alike.
  double log_ratio = 0;
  bool met = false;
  bool is_far_off = false;  ///< Always so for unrelated volumes.
  Verdict verdict{};
  /// The standard deviation of the log Jacobian inside the labels, if there are any.
  double roughness = 0;

  bool is_wrong() const { return is_far_off && verdict.matched(); }
};

class Case {
 public:
  using Row = std::map<std::string, std::string>;
  Case(const std::filesystem::path& suite, Row row);

  std::string column(const std::string& name) const { return row_.contains(name) ? row_.at(name) : ""; }
  Score score(const Registration& result) const;

  RegistrationInputs inputs;
  RegistrationSettings settings;

 private:
  void read_options(const std::filesystem::path& folder);
  double landmark_error(const Volume& field) const;
  double roughness(const Volume& field) const;
  double mean_dice(const Volume& field) const;

  Row row_;
  std::vector<Double3> fixed_points_, moving_points_;
  Volume fixed_labels_, moving_labels_;
};

std::vector<Case::Row> read_targets(const std::filesystem::path& suite);

std::vector<std::string> split(const std::string& text, char separator);

}  // namespace volmatch::testing
