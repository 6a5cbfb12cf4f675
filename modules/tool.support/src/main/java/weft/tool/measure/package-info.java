/** The measuring loops and charts that {@code weft perf} and the benchmarks share, so that all are timed alike. */
package weft.tool.measure;
