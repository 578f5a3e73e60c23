#include "core/registration/precision/comparison.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <utility>

#include "core/compute/filters.h"
#include "core/registration/precision/comparison_stages.h"
#include "core/registration/precision/lattice_sample.h"
#include "core/registration/terms/data_term_stages.h"
#include "core/registration/terms/data_terms.h"

namespace volmatch {
namespace {

/// Three passes of Blur, which the tiles' halo covers, add at most the second.
constexpr double kMostVarianceOfPass = 0.65, kMostExtraBlur = 1.4;

/// A light smoothing keeps noise out of the gradients. `extra` is a further blur's variance along each axis, if
/// positive.
Floats presmoothed(Floats image, Double3 extra) {
  extra = greater(extra, Double3{}) + 0.5;
  const int passes = int(std::ceil(greatest(extra) / kMostVarianceOfPass));
  for (int pass = 0; pass < passes; ++pass)
    image = make_image<Blur>(image.executor(), image.size(), 1, image, (extra / (2.0 * passes)).as<float>());
  return image;
}

/// By how much the variance of the fixed image's blur exceeds the other's, from the sums of BlurTerm.
Double3 fit_blur(const std::vector<double>& sums) {
  constexpr int kUnknowns = BlurTerm::kTerms - 1;
  Eigen::MatrixXd products(BlurTerm::kTerms, BlurTerm::kTerms);
  auto next = sums.begin();
  for (int row = 0; row < BlurTerm::kTerms; ++row) {
    for (int column = 0; column <= row; ++column) products(row, column) = products(column, row) = *next++;
  }
  Eigen::MatrixXd normal = products.topLeftCorner(kUnknowns, kUnknowns);
  normal.diagonal().array() += 1e-3 * normal.topLeftCorner(3, 3).trace() + 1e-12;
  const Eigen::VectorXd solution = normal.ldlt().solve(products.col(kUnknowns).head(kUnknowns).eval());
  return Double3{solution(0), solution(1), solution(2)} * 2;
}

}  // namespace

/// What a local gain and offset leave unexplained in some windows with structure.
struct Comparison::Residuals {
  std::vector<WeightedValue> values;  ///< Weighted by the fixed image's variance.
  std::vector<int> places;            ///< In the sample.
  float in_quiet = 0;

  explicit Residuals(const Floats& windows) {
    const std::vector<float> moments = sample_lattice(windows);
    const FloatsIn sample{moments.data(), {int(moments.size()) / CellMoments::kChannels, 1, 1}};
    std::vector<WeightedValue> evenly;
    for (Int3 at; at.x < sample.size.x; ++at.x) {
      const LocalStatistics local(sample, at);
      if (!(local.known >= 2 && lesser(local.fixed_variance, local.warped_variance) >= 1e-6F)) continue;
      values.push_back({local.residual(), local.fixed_variance});
      evenly.push_back({values.back().value});
      places.push_back(at.x);
    }
    if (!values.empty()) in_quiet = quantile(std::move(evenly), 0.25);
  }

  /// `slopes` has the windows' mean squared gradients.
  float misalignment(const Floats& slopes) const {
    if (values.empty()) return std::numeric_limits<float>::infinity();
    const std::vector<float> sample = sample_lattice(slopes);
    std::vector<WeightedValue> squares(values.size());
    std::ranges::transform(values, places, squares.begin(), [&](const WeightedValue& residual, int place) {
      const float slope = sample[place] + 1e-9F;
      return WeightedValue{greater(residual.value - in_quiet, 0.0F) / slope, slope};
    });
    return std::sqrt(quantile(std::move(squares), 0.5));
  }
};

/// The sums of one pass, two levels above the images, in the store.
struct Comparison::Gathered {
  Floats moments, slopes, equations, blur_sums, gradients, products;
};

Comparison::Comparison(const ImagePair& pair, TilePass& pass, const Deformation& deformation) : Comparison(pair, pass) {
  for (const ImagePair& channel : pair.further) further_.push_back({channel, pass});
  std::vector<Gathered> gathered(1 + further_.size());
  pass.run(deformation, [&](PairTile& tile) {
    look_first(tile, gathered.back());
    for (std::size_t index = 0; index < further_.size(); ++index)
      further_[index].look_first(tile.update_further(index), gathered[index]);
  });
  for (std::size_t index = 0; index < further_.size(); ++index) further_[index].learn(gathered[index].moments);
  slopes_ = halve(gathered.back().slopes);
  misalignment_ = learn(gathered.back().moments).misalignment(slopes_);
  // Images that differ little have no noise that could pass for a difference in shape.
  is_noise_alone_ = misalignment_ > pair.tuning.most_misalignment;
}

void Comparison::look_first(PairTile& tile, Gathered& gathered) const {
  const Floats cells = cell_moments(presmoothed(tile.fixed(), {}), presmoothed(tile.warp(), {}));
  keep_halved(gathered.moments, cells, tile);
  keep_halved(gathered.slopes, make_image<MeasureSlopes>(pair_.device(), cells.size(), 1, cells), tile);
}

bool Comparison::is_close_everywhere(float most_misalignment) const {
  const Tuning& tuning = pair_.tuning;
  return is_explained_ && misalignment_ <= most_misalignment &&
         sum_channels(make_image<MarkStrays>(windows_.executor(), windows_.size(), 1, windows_, slopes_,
                                             tuning.outlier_variance * noise_variance_,
                                             squared(tuning.close_shift)))[0] == 0;
}

Floats Comparison::linearise(const Deformation& deformation, TermSpan guides, const Look& look) {
  std::vector<Gathered> gathered(1 + further_.size());
  Floats guidance;
  pass_.run(deformation, [&](PairTile& tile) {
    Floats own = gather(tile, gathered.back());
    for (std::size_t index = 0; index < further_.size(); ++index) {
      Floats of_channel = further_[index].gather(tile.update_further(index), gathered[index]);
      if (look) add_equations(own, std::move(of_channel));
    }
    if (!guides.empty()) keep_halved(guidance, TileEnergy(guides, tile, {}).linearise(), tile);
    if (look) look(tile, own);
  });
  Floats equations = conclude(std::move(gathered.back()));
  for (std::size_t index = 0; index < further_.size(); ++index)
    add_equations(equations, further_[index].conclude(std::move(gathered[index])));
  if (guidance) add_equations(equations, std::move(guidance));
  return equations;
}

Floats Comparison::gather(PairTile& tile, Gathered& gathered) {
  Executor& executor = pair_.device();
  const float floor = noise_variance_;
  const Int3 nodes = halved(tile.box.size);
  const Floats warped = presmoothed(tile.warp_cubic(), blur_), fixed = presmoothed(tile.fixed(), -blur_);
  Floats squares(executor, nodes, 2);
  const Floats cells = cell_moments(fixed, warped);
  Floats own =
      make_image<PreciseTerm>(executor, nodes, NormalEquations::kChannels, fixed, warped, gains_for(tile), squares);
  if (is_noise_alone_) {
    keep_halved(
        gathered.products,
        make_image<PairResidualWithGradient>(executor, nodes, PairResidualWithGradient::kChannels, own, squares), tile);
  }
  squares = smooth(std::move(squares), 1);
  pair_.tiler().keep_core(gathered.blur_sums, pair_.fixed.size(tile.level() + 2),
                          make_image<BlurTerm>(executor, halved(nodes), BlurTerm::kChannels, fixed, warped, squares,
                                               gains_for(tile), floor),
                          tile.coarser(2));
  pair_.tiler().keep_core(gathered.gradients, pair_.fixed.size(tile.level() + 2),
                          make_image<GatherGradients>(executor, halved(nodes), GatherGradients::kChannels, fixed,
                                                      warped, squares, gains_for(tile), floor),
                          tile.coarser(2));
  const Floats outliers(executor, nodes);
  executor.run(nodes, WeighByResidual{squares, jumps_ ? pair_.tiler().fetch(jumps_, tile.box.coarser(2)) : Floats(),
                                      floor, pair_.tuning.outlier_variance * noise_variance_, own, cells, outliers});
  keep_halved(outliers_, outliers, tile);
  keep_halved(gathered.equations, own, tile);
  keep_halved(gathered.moments, cells, tile);
  return own;
}

Floats Comparison::conclude(Gathered gathered) {
  Floats& equations = gathered.equations;
  Executor& store = equations.executor();
  const Floats gradients = smooth(halve(std::exchange(gathered.gradients, {})), 1);
  const Floats filters =
      make_image<FilterForGradients>(store, gradients.size(), 6, gradients, pair_.tuning.least_gradient_ratio);
  store.run(equations.size(), FilterGradients{upsample(filters, equations.size()), equations});
  learn(gathered.moments);
  if (gathered.products) {
    const std::vector<double> sums = sum_channels(gathered.products);
    is_noise_alone_ &= sums[3] * sums[0] < pair_.tuning.most_gradient_coupling * sums[1] * sums[2];
  }
  blur_ = lesser(greater(blur_ + fit_blur(sum_channels(gathered.blur_sums)), Double3::all(-kMostExtraBlur)),
                 Double3::all(kMostExtraBlur));
  return std::move(equations);
}

void Comparison::keep_halved(Floats& whole, const Floats& cells, const PairTile& tile) const {
  pair_.tiler().keep_core(whole, pair_.fixed.size(tile.level() + 2), halve(cells), tile.coarser(2));
}

Comparison::Residuals Comparison::learn(const Floats& moments) {
  const int level = pass_.level();
  const Tuning& tuning = pair_.tuning;
  windows_ = halve(moments);
  const IntensityModel model{tuning.precise_noise_floor * pair_.fixed.subject_contrast(level),
                             tuning.precise_noise_floor * pair_.moving.subject_contrast(level), 1};
  gains_ = Tiler::move_to(
      pair_.device(), make_image<FitWideGains>(windows_.executor(), windows_.size(), 3, smooth(windows_, 1), model));

  Residuals residuals(windows_);
  const float least_variance = tuning.least_noise_variance * pair_.fixed.subject_contrast(level);
  // If no window has enough voxels to measure the noise, the last estimate stays.
  noise_variance_ = greater(noise_variance_, least_variance);
  is_explained_ = is_even_ = false;
  if (residuals.values.empty()) return residuals;
  const float at_edges = quantile(residuals.values, 0.5);
  // Whether the median share is below a limit needs no median.
  double balance = 0;
  for (const auto [residual, variance] : residuals.values)
    balance += std::copysign(variance, tuning.most_unexplained * variance - residual);
  is_explained_ = balance > 0;
  is_even_ = at_edges < tuning.most_edge_excess * residuals.in_quiet;
  noise_variance_ = least_variance + at_edges;
  return residuals;
}

}  // namespace volmatch
