"""Fields whose truth is known in closed form, on an oblique, anisotropic grid."""

import numpy as np

from synthetic import Volume, linear_map, rotation, smooth_noise, with_waves

OBLIQUE = rotation((1, 2, 3), 25) @ np.diag([0.8, 1.1, 2.0])


def grid(shape=(30, 26, 18), axes=OBLIQUE, centre=(10, -20, 30)):
    origin = np.array(centre) - axes @ (np.array(shape) - 1) / 2
    return Volume(np.zeros(shape, "u1"), axes, origin)


def field_of(mapping, on=None):
    on = on or grid()
    return on.with_data((mapping(on.points()) - on.points()).astype("f4"))


def wavy(matrix=None, shift=(1, -2, 0.5)):
    matrix = rotation((0, 1, 1), 6) if matrix is None else matrix
    return with_waves(linear_map(matrix, grid().centre(), shift), 0.8, 40)


def textured(dtype="f4"):
    """An image that covers most of `grid()`, on other axes."""
    on = grid((34, 32, 30), rotation((0, 0, 1), -15) @ np.diag([1.0, 1.0, 1.3]))
    return on.with_data((500 + 100 * smooth_noise(on.data.shape, 1.5, 1)).astype(dtype))


def is_inside(volume, points, margin=0.0):
    indices = np.moveaxis(volume.indices_of(points), 0, -1)
    return ((indices >= margin) & (indices <= np.array(volume.data.shape[:3]) - 1 - margin)).all(-1)


def save_in_microns(path, volume):
    """The same image or field, with every length in another unit."""
    data = volume.data * 1000 if volume.data.ndim == 4 else volume.data
    Volume(data, volume.axes * 1000, volume.origin * 1000).save(path)
    path.write_bytes(path.read_bytes().replace(b"space origin", b'space units: "um" "um" "um"\nspace origin', 1))
    return path
