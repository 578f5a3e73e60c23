// Applies a field with ITK alone, as other tools would.
//   itk_apply resample IMAGE FIELD OUT linear|cubic   float32 on the field's grid, 0 outside the image
//   itk_apply points FIELD                            "x y z" lines from stdin to stdout, in LPS
//   itk_apply copy FIELD OUT                          the field as ITK writes it, in float64
#include <itkBSplineInterpolateImageFunction.h>
#include <itkDisplacementFieldTransform.h>
#include <itkImageFileReader.h>
#include <itkImageFileWriter.h>
#include <itkMetaImageIOFactory.h>
#include <itkNiftiImageIOFactory.h>
#include <itkNrrdImageIOFactory.h>
#include <itkResampleImageFilter.h>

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

void map_points(const std::string& field) {
  const auto transform = transform_of(field);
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
  if (count == 6 && words[1] == "resample" && (words[5] == "linear" || words[5] == "cubic")) {
    resample(words[2], words[3], words[4], words[5] == "cubic");
  } else if (count == 3 && words[1] == "points") {
    map_points(words[2]);
  } else if (count == 4 && words[1] == "copy") {
    itk::WriteImage(itk::ReadImage<Field>(words[2]), words[3]);
  } else {
    std::cerr << "usage: itk_apply resample IMAGE FIELD OUT linear|cubic | points FIELD | copy FIELD OUT\n";
    return 2;
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
