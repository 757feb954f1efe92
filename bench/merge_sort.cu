// CUB's stable merge sort, with the comparator of gpu_selection.py.

#include <cub/device/device_merge_sort.cuh>

struct IsNearerToZero {
  __device__ bool operator()(float a, float b) const {
    return fabsf(a) < fabsf(b);
  }
};

/// Without a workspace, it only says how many bytes one needs.
extern "C" int sortByMagnitude(void *workspace, size_t *bytes, float *keys,
                               float *sorted, int n) {
  return cub::DeviceMergeSort::StableSortKeysCopy(workspace, *bytes, keys,
                                                  sorted, n, IsNearerToZero());
}
