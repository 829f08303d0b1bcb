// The kernels between the matrix products. INPUTS, OUTPUTS and `with_program` are written above.
//
// A layer's values form a matrix with a row for each point and channel. A warp takes one point at
// a time, and its lanes take neurons. The first layer and the output layer are narrow, so they are
// part of these kernels. They are found beside the bias, as in the flat weights.

enum { LANES = 32, WARPS = 8, TERMS_AT_ONCE = 16 };
enum Job { ROWS_ONLY, GRADIENT, SQUARES };

struct __align__(16) Place { unsigned program, matrix_row, column, row; };
struct __align__(16) Terms { unsigned first, stride, count, unused; };

// One hidden layer at some points.
struct Layer {
  const Place* places;
  Count points;
  const T* columns;
  const T* bias;
  Count width;
  // The product of the layer before. The first layer has none.
  T* before;

  INLINE Count at(Place place, int channel, int neuron) const {
    return Count(place.matrix_row + channel) * unsigned(width) + neuron;
  }

  // Calls `work(program, place)` for each point of this warp.
  template <class F> INLINE void for_each_point(F work) const {
    for (unsigned point = blockIdx.x * WARPS + threadIdx.y; point < points; point += gridDim.x * WARPS) {
      const Place place = places[point];
      with_program(place.program, [&](auto program) { work(program, place); });
    }
  }

  // A neuron's channels before the activation, and after it.
  template <class P> INLINE void activate(Place place, int neuron, T* z, T* h) const {
#pragma unroll
    for (int c = 0; c < P::CHANNELS; c++) z[c] = before ? before[at(place, c, neuron)] : 0;
    if (!before) {
      const T* matrix = bias - INPUTS * width + neuron;
      P::jets(columns + place.column, [&](int c, int input, T value) {
        z[c] += value * matrix[input * unsigned(width)];
      });
    }
    z[0] += bias[neuron];
    P::activate(z, h);
  }

  INLINE const T* output_weights(int neuron) const { return bias + width + neuron * OUTPUTS; }
};

#define LAYER_PARAMETERS const Place* places, Count points, const T* columns, const T* bias, Count width, T* before
#define LAYER Layer{places, points, columns, bias, width, before}

// The sum over the warps of a block, for each lane. Only the first warp gets it.
template <class V> INLINE V sum_of_warps(V value) {
  __shared__ V terms[2 * WARPS][LANES];
  __syncthreads();
  terms[threadIdx.y][threadIdx.x] = value;
  __syncthreads();
  if (threadIdx.y == 0) {
#pragma unroll 8
    for (int warp = 1; warp < blockDim.y; warp++) value += terms[warp][threadIdx.x];
  }
  return value;
}

template <class V> INLINE V sum_of_lanes(V value) {
  for (int distance = LANES / 2; distance > 0; distance /= 2) value += __shfl_xor_sync(~0u, value, distance);
  return value;
}

// Any hidden layer but the last.
KERNEL __launch_bounds__(LANES * WARPS) forward(LAYER_PARAMETERS, T* __restrict__ after) {
  const Layer layer = LAYER;
  const int neuron = blockIdx.y * LANES + threadIdx.x;
  if (neuron >= width) return;
  layer.for_each_point([&](auto program, Place place) {
    typedef decltype(program) P;
    T z[P::CHANNELS], h[P::SAVED];
    layer.activate<P>(place, neuron, z, h);
#pragma unroll
    for (int c = 0; c < P::CHANNELS; c++) after[layer.at(place, c, neuron)] = h[c];
  });
}

// From the last hidden layer to the rows, and back to the adjoints of the network's outputs.
KERNEL __launch_bounds__(LANES * WARPS) head(
    LAYER_PARAMETERS, Count job, const T* factors, T* __restrict__ all_rows, T* __restrict__ net_adjoints,
    double* losses, Count adds) {
  const Layer layer = LAYER;
  double loss = 0;
  layer.for_each_point([&](auto program, Place place) {
    typedef decltype(program) P;
    T net[OUTPUTS * P::CHANNELS] = {}, rows[P::ROWS], rowbar[P::ROWS], netbar[OUTPUTS * P::CHANNELS];
    for (int neuron = threadIdx.x; neuron < width; neuron += LANES) {
      T z[P::CHANNELS], h[P::SAVED];
      layer.activate<P>(place, neuron, z, h);
#pragma unroll
      for (int i = 0; i < OUTPUTS * P::CHANNELS; i++) {
        net[i] += layer.output_weights(neuron)[i / P::CHANNELS] * h[i % P::CHANNELS];
      }
    }
#pragma unroll
    for (int i = 0; i < OUTPUTS * P::CHANNELS; i++) net[i] = sum_of_lanes(net[i]);
    if (threadIdx.x != 0) return;
#pragma unroll
    for (int k = 0; k < OUTPUTS; k++) net[k * P::CHANNELS] += layer.output_weights(width)[k];
    P::head(net, columns + place.column, rows);
#pragma unroll
    for (int r = 0; r < P::ROWS; r++) {
      const T factor = factors[place.row + r];
      all_rows[place.row + r] = rows[r];
      rowbar[r] = job == SQUARES ? factor * (rows[r] + rows[r]) : factor;
      loss += double(factor) * rows[r] * rows[r];
    }
    if (job == ROWS_ONLY) return;
    P::head_back(net, columns + place.column, rowbar, netbar);
#pragma unroll
    for (int i = 0; i < OUTPUTS * P::CHANNELS; i++) net_adjoints[Count(place.matrix_row) * OUTPUTS + i] = netbar[i];
  });
  loss = sum_of_warps(loss);
  if (threadIdx.x == 0 && threadIdx.y == 0) losses[blockIdx.x] = adds ? losses[blockIdx.x] + loss : loss;
}

// Replaces `before` by its adjoint. `adjoints` are those of the layer's values, or for the last
// layer those of the network's outputs. Each block leaves its part of the gradient of the bias, and
// of any narrow layer beside it, in its row of `parts`.
KERNEL __launch_bounds__(LANES * WARPS) backward(
    LAYER_PARAMETERS, Count is_last, const T* __restrict__ adjoints, T* parts, Count stride, Count adds) {
  const Layer layer = LAYER;
  const int neuron = blockIdx.y * LANES + threadIdx.x;
  T of_bias = 0, of_inputs[INPUTS] = {}, of_outputs[OUTPUTS] = {}, of_output_bias[OUTPUTS] = {};
  if (neuron < width) layer.for_each_point([&](auto program, Place place) {
    typedef decltype(program) P;
    T z[P::CHANNELS], h[P::SAVED], hbar[P::CHANNELS], zbar[P::CHANNELS];
#pragma unroll
    for (int c = 0; c < P::CHANNELS; c++) hbar[c] = is_last ? 0 : adjoints[layer.at(place, c, neuron)];
    layer.activate<P>(place, neuron, z, h);
    if (is_last) {
#pragma unroll
      for (int i = 0; i < OUTPUTS * P::CHANNELS; i++) {
        const int k = i / P::CHANNELS, c = i % P::CHANNELS;
        const T netbar = adjoints[Count(place.matrix_row) * OUTPUTS + i];
        hbar[c] += netbar * layer.output_weights(neuron)[k];
        of_outputs[k] += netbar * h[c];
        if (c == 0) of_output_bias[k] += netbar;
      }
    }
    P::activate_back(z, h, hbar, zbar);
    of_bias += zbar[0];
    if (before) {
#pragma unroll
      for (int c = 0; c < P::CHANNELS; c++) before[layer.at(place, c, neuron)] = zbar[c];
    } else {
      P::jets(columns + place.column, [&](int c, int input, T value) { of_inputs[input] += value * zbar[c]; });
    }
  });

  T* const bias_parts = parts + blockIdx.x * stride;
  const auto leave = [&](T value, T* part, bool is_mine) {
    value = sum_of_warps(value);
    if (threadIdx.y == 0 && is_mine) *part = adds ? *part + value : value;
  };
  leave(of_bias, bias_parts + neuron, neuron < width);
  if (!before) {
#pragma unroll
    for (int i = 0; i < INPUTS; i++) leave(of_inputs[i], bias_parts - (INPUTS - i) * width + neuron, neuron < width);
  }
  if (is_last) {
#pragma unroll
    for (int k = 0; k < OUTPUTS; k++) {
      leave(of_outputs[k], bias_parts + width + neuron * OUTPUTS + k, neuron < width);
      leave(of_output_bias[k], bias_parts + width + width * OUTPUTS + k, neuron == 0);
    }
  }
}

// This thread's share of `count` terms. Several are fetched at once, to hide the wait for each.
template <class V> INLINE V share_of_sum(const V* terms, unsigned stride, unsigned count, unsigned own, unsigned sharers) {
  V sum = 0;
  for (unsigned first = own; first < count; first += TERMS_AT_ONCE * sharers) {
    V fetched[TERMS_AT_ONCE];
#pragma unroll
    for (int i = 0; i < TERMS_AT_ONCE; i++) {
      const unsigned index = first + i * sharers;
      fetched[i] = index < count ? terms[index * stride] : 0;
    }
#pragma unroll
    for (int i = 0; i < TERMS_AT_ONCE; i++) sum += fetched[i];
  }
  return sum;
}

// The first block adds up the loss, and the others the parts of each weight's gradient.
KERNEL __launch_bounds__(LANES * 2 * WARPS) total(
    const Terms* terms, Count weights, const T* parts, T* gradient, const double* losses, Count loss_count,
    double* loss) {
  if (blockIdx.x == 0) {
    const unsigned thread = threadIdx.y * LANES + threadIdx.x;
    const double sum = sum_of_warps(sum_of_lanes(share_of_sum(losses, 1, loss_count, thread, LANES * blockDim.y)));
    if (thread == 0) *loss = sum;
    return;
  }
  const Count weight = Count(blockIdx.x - 1) * LANES + threadIdx.x;
  const Terms own = weight < weights ? terms[weight] : Terms{};
  const T sum = sum_of_warps(share_of_sum(parts + own.first, own.stride, own.count, threadIdx.y, blockDim.y));
  if (threadIdx.y == 0 && weight < weights) gradient[weight] = sum;
}
