// Searches for a better setting: separable natural evolution strategies (Schaul, Glasmachers and Schmidhuber, 2011), on
// the logarithms of the constants.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <vector>

namespace volmatch::testing {

class Evolution {
 public:
  using Values = std::vector<double>;
  static constexpr int kPopulation = 16;

  /// All values are positive.
  explicit Evolution(Values start) : mean_(std::move(start)), spreads_(mean_.size(), 0.3) {}

  const Values& mean() const { return mean_; }

  /// The next generation, in mirrored pairs.
  std::vector<Values> draw() {
    draws_.assign(kPopulation, Values(mean_.size()));
    std::vector<Values> members(kPopulation, mean_);
    for (std::size_t member = 0; member < members.size(); ++member) {
      for (std::size_t at = 0; at < mean_.size(); ++at) {
        draws_[member][at] = member % 2 == 0 ? normal_(random_) : -draws_[member - 1][at];
        members[member][at] *= std::exp(spreads_[at] * draws_[member][at]);
      }
    }
    return members;
  }

  /// Moves toward the members with the least losses.
  void learn(const Values& losses) {
    std::vector<int> order(kPopulation);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](int member) { return losses[member]; });
    Values utilities(kPopulation);
    for (int rank = 0; rank < kPopulation; ++rank)
      utilities[order[rank]] = std::max(0.0, std::log((kPopulation / 2.0 + 1) / (rank + 1)));
    const double total = std::reduce(utilities.begin(), utilities.end()), dimensions = double(mean_.size());
    const double spread_rate = (3 + std::log(dimensions)) / (10 * std::sqrt(dimensions));
    for (std::size_t at = 0; at < mean_.size(); ++at) {
      double shift = 0, widening = 0;
      for (int member = 0; member < kPopulation; ++member) {
        const double utility = utilities[member] / total - 1.0 / kPopulation, draw = draws_[member][at];
        shift += utility * draw;
        widening += utility * (draw * draw - 1);
      }
      mean_[at] *= std::exp(spreads_[at] * shift);
      spreads_[at] *= std::exp(spread_rate * widening);
    }
  }

 private:
  Values mean_, spreads_;
  std::vector<Values> draws_;
  std::mt19937 random_{1};
  std::normal_distribution<double> normal_;
};

}  // namespace volmatch::testing
