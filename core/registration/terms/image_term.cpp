#include "core/registration/terms/image_term.h"

#include "core/compute/filters.h"
#include "core/registration/terms/channel_stages.h"
#include "core/registration/terms/data_term_stages.h"
#include "core/registration/terms/data_terms.h"
#include "core/registration/terms/similarity.h"

namespace volmatch {
namespace {

/// Both images of a tile in the midway frame. Each change of the field moves only one image, and the next change the
/// other, which halves the warping and the describing.
/// The place where they meet strays from the middle by less than one change.
class MidwayImages {
 public:
  MidwayImages(PairTile& tile, const Stiffness& stiffness) : pair_(tile.pair()), tile_(tile), stiffness_(stiffness) {}

  /// The NormalEquations for the next change of the tile's nodes, as they are now.
  Floats linearise();

 private:
  const ImagePair& pair_;
  PairTile& tile_;
  Stiffness stiffness_;
  int turn_ = 0;
  TermImage fixed_, moving_;
  Floats followed_;  ///< The image that moved last has followed half of this field.
  Floats gains_;
};

Floats MidwayImages::linearise() {
  const Tuning& tuning = pair_.tuning;
  const int level = tile_.level();
  // The two halves add up to the nodes.
  followed_ = turn_ == 0 ? tile_.nodes.shared() : combine(tile_.nodes, 2, followed_, -1);
  if (!fixed_.values) fixed_.values = tile_.fixed_under(followed_);
  if (!moving_.values) moving_.values = tile_.moving_under(followed_);

  const bool is_always_described = level > 0 || stiffness_.same_modality < tuning.least_modality_for_lone_intensity;
  const bool is_described = is_always_described || turn_ < tuning.described_iterations;
  // By then the gains change slowly.
  if (is_described || turn_ % 2 == 0) {
    gains_ = fit_gains(pair_, level, halve(cell_moments(fixed_.values, moving_.values)), tile_.nodes.size(),
                       {stiffness_.same_modality, tuning.shading});
  }
  TermImage &moves_next = turn_ % 2 == 0 ? moving_ : fixed_, &stays = turn_ % 2 == 0 ? fixed_ : moving_;
  // To spare a single describing, they would take a quarter of all the memory.
  stays.keeps_descriptors = is_always_described;
  moves_next.keeps_descriptors = false;
  const float lone_factor = mix(tuning.supple_lone_intensity, tuning.stiff_lone_intensity, stiffness_.most);
  Floats equations = is_described
                         ? both_terms(pair_, level, fixed_, moving_, gains_)
                         : intensity_term(fixed_.values, moving_.values, gains_, tuning.intensity_weight * lone_factor);
  moves_next = {};
  ++turn_;
  return equations;
}

/// For a linear map. A couch or a rig stays while the subject moves. It counts little, because it lies in air and does
/// not match.
Floats subject_equations(PairTile& tile) {
  const ImagePair& pair = tile.pair();
  Executor& executor = pair.device();
  Linearisation terms = linearise(pair, tile, true);
  const Int3 nodes = terms.equations.size();
  const Floats solid = smooth(make_image<MarkSolid>(executor, nodes, 1, tile.fixed(), pair.fixed.air()), 4);
  executor.run(nodes,
               WeighSubject{solid, upsample(terms.windows, nodes), pair.tuning.linear_thin_weight, terms.equations});
  return std::move(terms.equations);
}

using Linearise = std::function<Floats()>;

Linearise linearising(PairTile& tile, const Stiffness& stiffness) {
  if (tile.frame == Frame::kFixed) return [&tile] { return subject_equations(tile); };
  return [images = std::make_shared<MidwayImages>(tile, stiffness)] { return images->linearise(); };
}

/// At each node, the channel that matches best there counts in full, and the others by how near they come to it.
class WeighedChannels {
 public:
  WeighedChannels(PairTile& tile, const Stiffness& stiffness) : tile_(tile) {
    add(tile, stiffness);
    // The stiffness tells of the first channel's contrasts only.
    for (std::size_t channel = 0; channel < tile.pair().further.size(); ++channel)
      add(tile.update_further(channel), {stiffness.most, stiffness.where_rough, 0});
  }

  void add_to(Floats& equations) const {
    for (std::size_t channel = 0; channel < channels_.size(); ++channel) {
      if (channel > 0) tile_.update_further(channel - 1);
      Floats own = channels_[channel].linearise();
      own.executor().run(own.size(), WeighChannel{channels_[channel].confidence, best_, own});
      add_equations(equations, std::move(own));
    }
  }

 private:
  struct Channel {
    Linearise linearise;
    Floats confidence;
  };

  void add(PairTile& tile, const Stiffness& stiffness) {
    const ImagePair& pair = tile.pair();
    Floats confidence =
        rate_confidence(smooth(compare_descriptors(pair.fixed.describe(tile.fixed(), tile.level(), 1),
                                                   pair.moving.describe(tile.warp(), tile.level(), 1), 1),
                               3));
    best_ = best_ ? make_image<TakeGreater>(pair.device(), best_.size(), 1, best_, confidence) : confidence.shared();
    channels_.push_back({linearising(tile, stiffness), std::move(confidence)});
  }

  PairTile& tile_;
  std::vector<Channel> channels_;
  Floats best_;
};

}  // namespace

Term::AddTo ImageTerm::on(PairTile& tile, const Stiffness& stiffness) const {
  if (tile.pair().further.empty())
    return [linearise = linearising(tile, stiffness)](Floats& equations) { add_equations(equations, linearise()); };
  return std::bind_front(&WeighedChannels::add_to, std::make_shared<WeighedChannels>(tile, stiffness));
}

}  // namespace volmatch
