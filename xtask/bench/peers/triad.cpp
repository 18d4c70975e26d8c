// Times a[i] += s * b[i] on arrays of the given length, which measures the bandwidth of memory.
#include <omp.h>

#include <cstdio>
#include <cstdlib>
#include <memory>

int main(int, char** argv) {
  const long count = std::atol(argv[1]);
  const std::unique_ptr<double[]> a(new double[count]), b(new double[count]);
#pragma omp parallel for
  for (long i = 0; i < count; i++) a[i] = b[i] = 1;
  const double start = omp_get_wtime();
#pragma omp parallel for
  for (long i = 0; i < count; i++) a[i] += 3 * b[i];
  std::printf("%g\nsolve_ms %g\n", a[count / 2], 1e3 * (omp_get_wtime() - start));
}
