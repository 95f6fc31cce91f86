// The device's kernels. Each takes one structure, whose fields have 8 bytes each, in the
// order of its twin in Go. None uses atomics, so results have the same bits in every run.
// After a change, run go generate.

// A block of THREADS threads computes SIDE × SIDE entries, and each thread SPAN × SPAN of them.
constexpr int SIDE = 64, SPAN = 4, ACROSS = SIDE / SPAN, THREADS = ACROSS * ACROSS;

#define KERNEL(name, Arguments) extern "C" __global__ void __launch_bounds__(THREADS) name(const __grid_constant__ Arguments p)

// multiply calls visit(r, c, Σ left(r, k)·right(c, k)), or with the sum of squared differences, once for each
// entry of a block. Neighbouring threads read neighbouring k if byRows is set, and otherwise neighbouring rows.
template <class T, bool byRows, class Left, class Right, class Visit>
__device__ void multiply(long from, long to, bool differences, Left left, Right right, Visit visit) {
  constexpr int DEPTH = 64 / sizeof(T), PADDED = SIDE + 4;  // the padding spreads a row over the banks
  alignas(16) __shared__ T a[DEPTH][PADDED], b[DEPTH][PADDED];
  const int top = threadIdx.x % ACROSS * SPAN, first = threadIdx.x / ACROSS * SPAN;
  T sums[SPAN][SPAN] = {};
  auto add = [&](auto term) {
#pragma unroll
    for (int k = 0; k < DEPTH; k++)
      for (int c = 0; c < SPAN; c++)
        for (int r = 0; r < SPAN; r++) sums[c][r] += term(a[k][top + r], b[k][first + c]);
  };
  for (; from < to; from += DEPTH) {
    for (int pass = 0; pass < SIDE * DEPTH / THREADS; pass++) {
      const int e = pass * THREADS + threadIdx.x, i = byRows ? e / DEPTH : e % SIDE, k = byRows ? e % DEPTH : e / SIDE;
      a[k][i] = from + k < to ? left(i, from + k) : 0;
      b[k][i] = from + k < to ? right(i, from + k) : 0;
    }
    __syncthreads();
    if (differences) add([](T x, T y) { return (x - y) * (x - y); });
    else add([](T x, T y) { return x * y; });
    __syncthreads();
  }
#pragma unroll
  for (int c = 0; c < SPAN; c++)
    for (int r = 0; r < SPAN; r++) visit(top + r, first + c, sums[c][r]);
}

// Kernel matrices. Package internal/device describes the fields.

template <class T> struct Side {
  const T *values, *bias;
  const long *starts;
  const int *index, *picked;
  long count;  // of picked
};

enum Op : long { AFFINE, EXP, SQRT, POWER, TANH, LOG1P, WITHIN, KEEP, HORNER, DAMP };
constexpr int MOST_STEPS = 24;

struct Step {
  Op op;
  double a, b;
};

template <class T> struct Block {
  Side<T> left, right;
  long depth, stride, differences;
  double scale;
  const double *sharpness;
  const int *without;
  long stepCount;
  Step steps[MOST_STEPS];
};

template <class T> __device__ T power(T base, long degree) {
  if (degree < 0) base = 1 / base, degree = -degree;
  T value = 1;
  for (; degree > 0; degree /= 2, base *= base)
    if (degree % 2) value *= base;
  return value;
}

template <class T> __device__ T map(const Block<T> &block, T s) {
  T x = 0;
#pragma unroll 1
  for (int k = 0; k < block.stepCount; k++) {
    const T a = block.steps[k].a;
    switch (block.steps[k].op) {
      case AFFINE: s = a * s + T(block.steps[k].b); break;
      case EXP: s = s == 0 ? 1 : exp(a * s); break;  // a may have overflowed
      case SQRT: s = s > 0 ? sqrt(s) : 0; break;
      case POWER: s = power(s, long(block.steps[k].a)); break;
      case TANH: s = tanh(s); break;
      case LOG1P: s = log1p(s); break;
      case WITHIN: s = s <= a; break;
      case KEEP: x = s < a ? s : a, s = 0; break;
      case HORNER: s = s * x + a; break;
      case DAMP: s *= exp(-x); break;
    }
  }
  return s;
}

template <class T> __device__ T sparseDot(const Side<T> &x, int i, const Side<T> &y, int j) {
  const long xEnd = x.starts[i + 1], yEnd = y.starts[j + 1];
  T sum = 0;
  for (long p = x.starts[i], q = y.starts[j]; p < xEnd && q < yEnd;) {
    const int u = x.index[p], v = y.index[q];
    if (u == v) sum += x.values[p] * y.values[q];
    p += u <= v, q += v <= u;
  }
  return sum;
}

// fill sets entries[c][r] for the rows from top on and the columns from first on. Past their ends it repeats the last.
template <class T> __device__ void fill(T (&entries)[SIDE][SIDE], const Block<T> &block, long top, long first) {
  const Side<T> &x = block.left, &y = block.right;
  __shared__ int rows[SIDE], columns[SIDE];
  if (threadIdx.x < SIDE) {
    rows[threadIdx.x] = x.picked[min(top + threadIdx.x, x.count - 1)];
    columns[threadIdx.x] = y.picked[min(first + threadIdx.x, y.count - 1)];
  }
  __syncthreads();
  if (!x.starts)
    multiply<T, true>(
        0, block.depth, block.differences,
        [&](int r, long k) { return x.values[rows[r] * block.stride + k]; },
        [&](int c, long k) { return y.values[columns[c] * block.stride + k]; },
        [&](int r, int c, T sum) { entries[c][r] = sum; });
  __syncthreads();
  const int r = threadIdx.x % SIDE, i = rows[r];
#pragma unroll 1
  for (int c = threadIdx.x / SIDE; c < SIDE; c += THREADS / SIDE) {
    const int j = columns[c];
    T s = x.starts ? sparseDot(x, i, y, j) : entries[c][r];
    if (!block.differences) s = T(block.scale) * s + (x.bias[i] + y.bias[j]);
    if (block.sharpness) s *= block.sharpness[j];
    entries[c][r] = block.without && block.without[i] == j ? 0 : map(block, s);
  }
  __syncthreads();
}

template <class T> struct Tile {
  Block<T> block;
  T *out;
  long stride;
};

template <class T> __device__ void tile(const Tile<T> &p) {
  __shared__ T entries[SIDE][SIDE];
  const long top = long(blockIdx.x) * SIDE, first = long(blockIdx.y) * SIDE, r = threadIdx.x % SIDE;
  fill(entries, p.block, top, first);
  for (int c = threadIdx.x / SIDE; c < SIDE && first + c < p.block.right.count; c += THREADS / SIDE)
    if (top + r < p.stride) p.out[(first + c) * p.stride + top + r] = top + r < p.block.left.count ? entries[c][r] : 0;
}

KERNEL(tile32, Tile<float>) { tile(p); }
KERNEL(tile64, Tile<double>) { tile(p); }

struct Weights {
  long outputs;
  const long *starts;
  const int *index;
  const double *values;

  // find returns the place of an output's first weight at or after a column.
  __device__ long find(long output, long column) const {
    long low = starts[output], high = starts[output + 1];
    while (low < high) {
      const long middle = (low + high) / 2;
      if (index[middle] < column) low = middle + 1;
      else high = middle;
    }
    return low;
  }
};

template <class T> struct Product {
  Block<T> block;
  Weights weights;
  double *parts;  // by blockIdx.y, then by output, then by row
};

// product takes every gridDim.y-th tile of columns, and uses it up in shared memory.
template <class T> __device__ void product(const Product<T> &p) {
  __shared__ T entries[SIDE][SIDE];
  const Weights &w = p.weights;
  const long top = long(blockIdx.x) * SIDE, start = long(blockIdx.y) * SIDE, r = threadIdx.x % SIDE;
  const long rows = p.block.left.count, columns = p.block.right.count;
  for (long first = start; first < columns; first += gridDim.y * SIDE) {
    fill(entries, p.block, top, first);
    const long end = min(first + SIDE, columns);
    for (long output = threadIdx.x / SIDE; output < w.outputs && top + r < rows; output += THREADS / SIDE) {
      double sum = 0;
      if (w.starts)
        for (long k = w.find(output, first); k < w.starts[output + 1] && w.index[k] < end; k++) sum += w.values[k] * entries[w.index[k] - first][r];
      else
        for (long j = first; j < end; j++) sum += w.values[output * columns + j] * entries[j - first][r];
      double &part = p.parts[(blockIdx.y * w.outputs + output) * rows + top + r];
      part = first == start ? sum : part + sum;
    }
  }
}

KERNEL(product32, Product<float>) { product(p); }
KERNEL(product64, Product<double>) { product(p); }

struct Fold {
  double *parts;
  long count, length;
};

// fold adds the later parts to the first, in order.
KERNEL(fold, Fold) {
  const long i = long(blockIdx.x) * THREADS + threadIdx.x;
  if (i >= p.length) return;
  double sum = 0;
  for (long k = 0; k < p.count; k++) sum += p.parts[k * p.length + i];
  p.parts[i] = sum;
}

// Dense algebra, on matrices in panels of LANES rows.

constexpr long LANES = 32;

struct Matrix {
  double *values;
  long rows, columns;
  long tiles;  // in a panel, or 0 in a triangle

  __device__ bool has(long i, long j) const { return i < rows && j < columns && (tiles || j / LANES <= i / LANES); }
  __device__ double &operator()(unsigned long i, long j) const {
    const long p = i / LANES, before = tiles ? p * tiles : p * (p + 1) / 2;
    return values[(before * LANES + j) * LANES + i % LANES];
  }
};

// A Sweep is one step in solving X·Lᵀ = B in place. It acts on the rows of x from top on, with the columns from `from` to `to`.
struct Sweep {
  Matrix x, l;
  long top, from, to;
};

// update takes those columns' share out of the columns after them.
KERNEL(update, Sweep) {
  const long top = p.top + long(blockIdx.x) * SIDE, first = p.to + long(blockIdx.y) * SIDE;
  if (!p.x.has(top, first)) return;
  multiply<double, false>(
      p.from, p.to, false,
      [&](int r, long k) { return p.x(min(top + r, p.x.rows - 1), k); },
      [&](int c, long k) { return p.l(min(first + c, p.l.rows - 1), k); },
      [&](int r, int c, double sum) { if (p.x.has(top + r, first + c)) p.x(top + r, first + c) -= sum; });
}

// rest returns x(i, j) without the share of the step's earlier columns.
__device__ double rest(const Sweep &p, long i, long j) {
  double value = p.x(i, j);
  for (long k = p.from; k < j; k++) value -= p.x(i, k) * p.l(j, k);
  return value;
}

// solve finishes at most SIDE columns, with a thread for each row.
KERNEL(solve, Sweep) {
  const long i = p.top + long(blockIdx.x) * THREADS + threadIdx.x;
  for (long j = p.from; j < p.to && i < p.x.rows; j++) p.x(i, j) = rest(p, i, j) / p.l(j, j);
}

// factor is solve for the rows on the diagonal, where x is l. It runs as one block.
KERNEL(factor, Sweep) {
  const long i = p.from + threadIdx.x;
  for (long j = p.from; j < p.to; j++) {
    const double value = i >= j && i < p.to ? rest(p, i, j) : 0;
    if (i == j) p.l(j, j) = value > 0 ? sqrt(value) : value;
    __syncthreads();
    if (i != j && i < p.to && p.l.has(i, j)) p.l(i, j) = value / p.l(j, j);
    __syncthreads();
  }
}

KERNEL(identity, Sweep) {
  const long i = long(blockIdx.x) * THREADS + threadIdx.x;
  for (long j = long(blockIdx.y) * SIDE; j < (blockIdx.y + 1L) * SIDE && p.x.has(i, j); j++) p.x(i, j) = i == j;
}

// square sets l to X·Xᵀ, where X is upper triangular.
KERNEL(square, Sweep) {
  const long top = long(blockIdx.x) * SIDE, first = long(blockIdx.y) * SIDE;
  if (first > top) return;
  multiply<double, false>(
      top, p.x.columns, false,
      [&](int r, long k) { return p.x(min(top + r, p.x.rows - 1), k); },
      [&](int c, long k) { return p.x(min(first + c, p.x.rows - 1), k); },
      [&](int r, int c, double sum) { if (p.l.has(top + r, first + c)) p.l(top + r, first + c) = sum; });
}
