/**
 * The cost of the data path's instructions. One thread plays both ends, so no cache line travels and
 * a profiler sees the whole path. Add {@code -prof gc} for allocation.
 */
@NullMarked
package weft.bench.jmh;

import org.jspecify.annotations.NullMarked;
