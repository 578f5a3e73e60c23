#include "core/registration/prepare/pyramid.h"

#include "core/compute/filters.h"

namespace volmatch {

Pyramid::Pyramid(Tiler tiler, const Scan& scan, const Sampling& sampling, const Tuning& tuning, const Box& box,
                 std::vector<Contrast> given, const Progress& progress, const Scan* at_hand)
    : tiler_(std::move(tiler)),
      scan_(scan),
      sampling_(sampling),
      tuning_(tuning),
      grid_(sampling.working(scan.usable_grid()).cropped(box)),
      first_(box.first),
      given_(std::move(given)) {
  if (tiler_.stores_on_device()) {
    levels_.push_back({load(at_hand != nullptr ? *at_hand : scan, {{}, grid_.size}, progress)});
    return;
  }
  ContrastSample sample(grid_.size, air());
  Floats finest, half;
  const std::vector<Tile> tiles =
      tiler_.tiles(grid_.size, {.halo = 2, .granule = 2, .bytes = [](Int3 size) { return 24 * count(size); }});
  for (std::size_t index = 0; index < tiles.size(); ++index) {
    const Tile& tile = tiles[index];
    const Floats image = load(scan, tile.box, progress.step(index, tiles.size()));
    if (const Floats taken = sample.take(image, tile)) sample.add(taken.download());
    if (scan.is_streamed()) tiler_.keep_core(finest, grid_.size, image, tile);
    tiler_.keep_core(half, size(1), halve(image), tile.coarser(1));
  }
  levels_.push_back({std::move(finest), sample, sample.contrast(tuning_)});
  levels_.push_back({std::move(half)});
}

Floats Pyramid::load(const Scan& scan, const Box& box, const Progress& progress) const {
  return load_working_image(tiler_, scan, sampling_, {first_ + box.first, box.size}, progress);
}

Pyramid::Level& Pyramid::at(int level) const {
  while (std::ssize(levels_) <= level) levels_.push_back({halve(levels_.back().image)});
  return levels_[level];
}

void Pyramid::begin_contrasts(int level) const {
  std::vector<Floats> taken;
  at(level);
  for (int finer = level; finer >= std::ssize(given_) && !levels_[finer].sample; --finer) {
    const Box whole{{}, size(finer)};
    taken.push_back(ContrastSample(whole.size, air()).take(levels_[finer].image, {whole, whole}));
  }
  if (taken.empty()) return;
  for (const std::vector<float>& values : download_together(taken)) {
    Level& own = levels_[level];
    own.sample.emplace(size(level--), air()).add(values);
    selecting_.run([this, &own] { own.contrast = own.sample->contrast(tuning_); });
  }
}

const Contrast& Pyramid::contrast_at(int level) const {
  if (level < std::ssize(given_)) return given_[level];
  begin_contrasts(level);
  selecting_.wait();
  return at(level).contrast;
}

Floats Pyramid::whole(int level) const {
  Floats image = at(level).image.shared();
  if (image) return image;
  for (const Tile& tile :
       tiler_.tiles(grid_.size, {.halo = 0, .granule = 1, .bytes = [](Int3 size) { return 24 * count(size); }}))
    tiler_.keep_core(image, grid_.size, read(0, tile.box), tile);
  return image;
}

Floats Pyramid::read(int level, const Box& box) const {
  const Floats& image = at(level).image;
  return image ? tiler_.fetch(image, box) : load(scan_, box);
}

Descriptors Pyramid::describe(const Floats& image, int level, int pooling) const {
  if (pooling == 0) return describe_slab(image, level, {0, image.size().z}).held().shared();
  return pool(describe_cells(image, tuning_.descriptor_noise_floor * contrast(level)), pooling - 1);
}

DescriptorSlab Pyramid::describe_slab(const Floats& image, int level, Slices slices) const {
  return describe_sharply(image, tuning_.descriptor_noise_floor * contrast(level), slices);
}

Descriptors Pyramid::descriptors(int level, int pooling) const {
  if (!descriptors_.contains(level)) {
    Descriptors pooled;
    const TileShape shape{kDescriptorHalo, 2,
                          [](Int3 size) { return kDescribingBytes * count(size) + kDescribingSlabs.bytes(size); }};
    for (const Tile& tile : tiler_.tiles(size(level), shape))
      tiler_.keep_core(pooled, size(level + 1), describe(read(level, tile.box), level, 1), tile.coarser(1));
    descriptors_[level] = std::move(pooled);
  }
  return pool(descriptors_[level].shared(), pooling - 1);
}

}  // namespace volmatch
