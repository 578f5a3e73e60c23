// Applies transforms with ITK alone, as other tools would. In a list, they act from left to right.
//   itk_apply resample IMAGE FIELD OUT linear|cubic   float32 on the field's grid, 0 outside the image
//   itk_apply points TRANSFORM...                     "x y z" lines from stdin to stdout, in LPS
//   itk_apply copy FIELD OUT                          the field as ITK writes it, in float64
//   itk_apply join OUT TRANSFORM...                   one transform file, a composite if there are several
#include <itkBSplineInterpolateImageFunction.h>
#include <itkCompositeTransform.h>
#include <itkDisplacementFieldTransform.h>
#include <itkHDF5TransformIOFactory.h>
#include <itkImageFileReader.h>
#include <itkImageFileWriter.h>
#include <itkMatlabTransformIOFactory.h>
#include <itkMetaImageIOFactory.h>
#include <itkNiftiImageIOFactory.h>
#include <itkNrrdImageIOFactory.h>
#include <itkResampleImageFilter.h>
#include <itkTransformFileReader.h>
#include <itkTransformFileWriter.h>
#include <itkTxtTransformIOFactory.h>

#include <iomanip>
#include <iostream>
#include <string>
#include <vector>

namespace {

using Image = itk::Image<float, 3>;
using Transform = itk::DisplacementFieldTransform<double, 3>;
using Field = Transform::DisplacementFieldType;

Transform::Pointer transform_of(const std::string& field) {
  auto transform = Transform::New();
  transform->SetDisplacementField(itk::ReadImage<Field>(field));
  return transform;
}

void resample(const std::string& image, const std::string& field, const std::string& output, bool cubic) {
  const auto transform = transform_of(field);
  const auto filter = itk::ResampleImageFilter<Image, Image>::New();
  filter->SetInput(itk::ReadImage<Image>(image));
  filter->SetTransform(transform);
  filter->SetOutputParametersFromImage(transform->GetDisplacementField());
  if (cubic) filter->SetInterpolator(itk::BSplineInterpolateImageFunction<Image>::New());
  itk::WriteImage(filter->GetOutput(), output);
}

using Composite = itk::CompositeTransform<double, 3>;

Composite::Pointer composite_of(const std::vector<std::string>& files) {
  auto composite = Composite::New();
  for (const std::string& file : files) {
    if (file.ends_with(".nrrd") || file.ends_with(".nii.gz")) {
      composite->PrependTransform(transform_of(file));
      continue;
    }
    const auto reader = itk::TransformFileReader::New();
    reader->SetFileName(file);
    reader->Update();
    composite->PrependTransform(
        dynamic_cast<Composite::TransformType*>(reader->GetTransformList()->front().GetPointer()));
  }
  return composite;
}

void join(const std::string& output, const Composite* composite) {
  const auto writer = itk::TransformFileWriter::New();
  writer->SetInput(composite->GetNumberOfTransforms() == 1 ? composite->GetFrontTransform() : composite);
  writer->SetFileName(output);
  writer->Update();
}

void map_points(const Composite* transform) {
  std::cout << std::setprecision(17);
  for (Transform::InputPointType point; std::cin >> point[0] >> point[1] >> point[2];) {
    const auto mapped = transform->TransformPoint(point);
    std::cout << mapped[0] << ' ' << mapped[1] << ' ' << mapped[2] << '\n';
  }
}

}  // namespace

int main(int count, char** values) try {
  const std::vector<std::string> words(values, values + count);
  itk::NrrdImageIOFactory::RegisterOneFactory();
  itk::NiftiImageIOFactory::RegisterOneFactory();
  itk::MetaImageIOFactory::RegisterOneFactory();
  itk::TxtTransformIOFactory::RegisterOneFactory();
  itk::MatlabTransformIOFactory::RegisterOneFactory();
  itk::HDF5TransformIOFactory::RegisterOneFactory();
  if (count == 6 && words[1] == "resample" && (words[5] == "linear" || words[5] == "cubic")) {
    resample(words[2], words[3], words[4], words[5] == "cubic");
  } else if (count >= 3 && words[1] == "points") {
    map_points(composite_of({words.begin() + 2, words.end()}));
  } else if (count >= 4 && words[1] == "join") {
    join(words[2], composite_of({words.begin() + 3, words.end()}));
  } else if (count == 4 && words[1] == "copy") {
    itk::WriteImage(itk::ReadImage<Field>(words[2]), words[3]);
  } else {
    std::cerr << "usage: itk_apply resample IMAGE FIELD OUT linear|cubic | points TRANSFORM... | copy FIELD OUT | "
                 "join OUT TRANSFORM...\n";
    return 2;
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
