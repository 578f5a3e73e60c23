"""Independent measures of a field."""

import numpy as np


def errors(field, truth, margin=1):
    """Distances from the truth, in the field's shortest voxel side, at the truth's voxels away from its faces."""
    inner = (slice(margin, -margin or None),) * 3
    distances = np.linalg.norm(field.sample(truth.points()) - truth.data, axis=-1)[inner]
    return distances / np.linalg.norm(field.axes, axis=0).min()


def mean_error(field, truth, margin=1):
    return errors(field, truth, margin).mean()


def body_error(field, sample):
    """The mean error inside the torso: the air around it shows no motion."""
    inside = sample.fixed.sample(sample.truth.points())[1:-1, 1:-1, 1:-1] > 50
    return errors(field, sample.truth)[inside].mean()


def jacobians(field):
    in_voxels = field.data @ np.linalg.inv(field.axes).T
    slopes = [np.gradient(in_voxels, axis=a) if field.data.shape[a] > 1 else 0 * in_voxels for a in range(3)]
    return np.linalg.det(np.stack(slopes, -1) + np.eye(3))
