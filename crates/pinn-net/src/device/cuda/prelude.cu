// What the written tapes need beside CUDA's own functions. `T` is `float` or `double`.

#define INLINE __device__ __forceinline__
#define KERNEL extern "C" __global__ void

// Every argument of a kernel is 64 bits wide.
typedef unsigned long long Count;

INLINE T sech(T a) { return 1 / cosh(a); }

// `min`, `pow` and comparisons would hide a NaN.
INLINE T unless_nan(T a, T b, T value) { return a != a || b != b ? a + b : value; }
