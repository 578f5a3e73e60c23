"""VTK's readers and its XML writer, which are ParaView's."""

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonDataModel import vtkImageData
from vtkmodules.vtkIOImage import vtkMetaImageReader, vtkNIFTIImageReader, vtkNrrdReader
from vtkmodules.vtkIOXML import vtkXMLImageDataReader, vtkXMLImageDataWriter

READERS = {
    ".nrrd": vtkNrrdReader,
    ".mha": vtkMetaImageReader,
    ".nii": vtkNIFTIImageReader,
    ".vti": vtkXMLImageDataReader,
}


def read(path):
    reader = READERS[path.suffixes[0]]()
    reader.SetFileName(str(path))
    reader.Update()
    return reader.GetOutput()


def write(path, image, *settings):
    """Each setting names a method of the writer."""
    writer = vtkXMLImageDataWriter()
    writer.SetFileName(str(path))
    writer.SetInputData(image)
    for setting in settings:
        getattr(writer, setting)()
    assert writer.Write()


def in_vtk_order(data):
    """A row for each voxel of an array that is indexed [x, y, z]."""
    return np.swapaxes(data, 0, 2).reshape(-1, *data.shape[3:])


def image_of(shape, **arrays):
    image = vtkImageData()
    image.SetDimensions(shape)
    for name, data in arrays.items():
        array = numpy_to_vtk(in_vtk_order(data), deep=True)
        array.SetName(name)
        image.GetPointData().AddArray(array)
    return image


def values(image):
    return vtk_to_numpy(image.GetPointData().GetArray(0))


def points(image):
    return np.array([image.GetPoint(index) for index in range(image.GetNumberOfPoints())])
