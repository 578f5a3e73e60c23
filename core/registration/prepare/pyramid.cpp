#include "core/registration/prepare/pyramid.h"

#include "core/compute/filters.h"

namespace volmatch {

Pyramid::Pyramid(Tiler tiler, const Scan& scan, const Sampling& sampling, const Tuning& tuning, const Box& box,
                 std::vector<Contrast> given, const Progress& progress)
    : tiler_(std::move(tiler)),
      scan_(scan),
      sampling_(sampling),
      tuning_(tuning),
      grid_(sampling.working(scan.usable_grid()).cropped(box)),
      first_(box.first),
      given_(std::move(given)) {
  if (tiler_.stores_on_device()) {
    levels_.push_back({load({{}, grid_.size}, progress)});
    return;
  }
  ContrastSample sample(grid_.size, air());
  Floats finest, half;
  const std::vector<Tile> tiles = tiler_.tiles(grid_.size, {2, 2, [](Int3 size) { return 24 * count(size); }});
  for (std::size_t index = 0; index < tiles.size(); ++index) {
    const Tile& tile = tiles[index];
    const Floats image = load(tile.box, progress.step(index, tiles.size()));
    sample.add(image, tile);
    if (scan.is_large()) tiler_.keep_core(finest, grid_.size, image, tile);
    tiler_.keep_core(half, size(1), halve(image), tile.coarser(1));
  }
  levels_.push_back({std::move(finest), sample.contrast(tuning_)});
  levels_.push_back({std::move(half)});
}

Floats Pyramid::load(const Box& box, const Progress& progress) const {
  return load_working_image(tiler_, scan_, sampling_, {first_ + box.first, box.size}, progress);
}

Pyramid::Level& Pyramid::at(int level) const {
  while (std::ssize(levels_) <= level) levels_.push_back({halve(levels_.back().image)});
  return levels_[level];
}

const Contrast& Pyramid::contrast_at(int level) const {
  if (level < std::ssize(given_)) return given_[level];
  Level& own = at(level);
  if (own.contrast) return *own.contrast;
  // The finer levels will be asked for too, and each time the device would have to be waited for.
  std::vector<Floats> images;
  for (int finer = level; finer >= std::ssize(given_) && !levels_[finer].contrast; --finer)
    images.push_back(levels_[finer].image.shared());
  for (const Contrast& contrast : ContrastSample::measure(images, air(), tuning_)) levels_[level--].contrast = contrast;
  return *own.contrast;
}

Floats Pyramid::whole(int level) const {
  Floats image = at(level).image.shared();
  if (image) return image;
  for (const Tile& tile : tiler_.tiles(grid_.size, {0, 1, [](Int3 size) { return 24 * count(size); }}))
    tiler_.keep_core(image, grid_.size, read(0, tile.box), tile);
  return image;
}

Floats Pyramid::read(int level, const Box& box) const {
  const Floats& image = at(level).image;
  return image ? tiler_.fetch(image, box) : load(box);
}

Descriptors Pyramid::describe(const Floats& image, int level, int pooling) const {
  if (pooling == 0) return describe_sharply(image, tuning_.refinement_noise_floor * contrast(level));
  return pool(describe_widely(image, tuning_.search_noise_floor * contrast(level)), pooling);
}

Descriptors Pyramid::descriptors(int level, int pooling) const {
  if (!descriptors_.contains(level)) {
    Descriptors pooled;
    const TileShape shape{kDescriptorHalo, 2, [](Int3 size) { return kDescribingBytes * count(size); }};
    for (const Tile& tile : tiler_.tiles(size(level), shape))
      tiler_.keep_core(pooled, size(level + 1), describe(read(level, tile.box), level, 1), tile.coarser(1));
    descriptors_[level] = std::move(pooled);
  }
  return pool(descriptors_[level].shared(), pooling - 1);
}

}  // namespace volmatch
